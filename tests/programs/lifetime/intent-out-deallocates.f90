program main
  real, allocatable :: a(:)
  call make(a, 9)
  call make(a, 99) ! expect: freed-while-mapped
contains
  subroutine make(x, n)
    real, allocatable, intent(out) :: x(:)
    allocate(x(n))
    !$acc enter data create(x)
  end subroutine
end program
