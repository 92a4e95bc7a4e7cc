program main
  implicit none
  integer, parameter :: n = 300
  real(8) :: speeds(n)
  integer :: i
  !$acc parallel loop copyout(speed) ! expect: undeclared-name
  do i = 1, n
    speeds(i) = 0.5d0 * i
  end do
  if (speeds(n) /= 150.0d0) error stop 1
end program
