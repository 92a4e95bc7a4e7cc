program main
  implicit none
  integer, parameter :: n = 600
  real(8), allocatable :: table(:)
  integer :: i
  allocate(table(n))
  !$acc enter data create(table)
  !$acc parallel loop present(table)
  do i = 1, n
    table(i) = i
  end do
  !$acc exit data copyout(table)
  if (table(n) /= n) error stop 1
  deallocate(table)
end program
