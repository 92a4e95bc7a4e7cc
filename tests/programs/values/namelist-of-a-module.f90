module constants
  real :: gravity = 9.8
  !$acc declare copyin(gravity)
  namelist /run/ gravity
end module

program main
  use constants
  real :: a(100)
  read(*, nml=run)
  !$acc parallel loop copyout(a)
  do i = 1, 100
    a(i) = gravity * i ! expect: stale-device-read
  end do
  print *, a
end program
