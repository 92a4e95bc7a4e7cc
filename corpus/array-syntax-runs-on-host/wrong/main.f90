program main
  implicit none
  integer, parameter :: n = 500
  real(8) :: upper(n), lower(n), drop(n)
  integer :: i
  upper = 0
  lower = 0
  !$acc data copyin(upper, lower) copyout(drop)
  !$acc parallel loop present(upper)
  do i = 1, n
    upper(i) = 2.0d0 * i
  end do
  lower(:) = upper(:) ! expect: stale-host-read
  !$acc parallel loop present(lower, drop)
  do i = 1, n
    drop(i) = lower(i) + 1.0d0 ! expect: stale-device-read
  end do
  !$acc end data
  print *, drop(n)
  if (any(drop /= [(2.0d0 * i + 1.0d0, i = 1, n)])) error stop 1
end program
