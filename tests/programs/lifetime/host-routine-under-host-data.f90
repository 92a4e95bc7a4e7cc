program main
  real :: a(9)
  a = 1
  !$acc data copyin(a)
  !$acc host_data use_device(a)
  call show(a)
  !$acc end host_data
  !$acc end data
contains
  subroutine show(x)
    real :: x(9)
    print *, x(1) ! expect: wrong-address-space
  end subroutine
end program
