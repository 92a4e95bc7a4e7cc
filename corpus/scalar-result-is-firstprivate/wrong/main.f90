program main
  implicit none
  integer, parameter :: n = 128
  real(8) :: mark(n)
  real(8) :: span
  integer :: i

  span = -1.0d0
  !$acc data create(mark)
  !$acc parallel loop present(mark)
  do i = 1, n
    mark(i) = 3.0d0 * i
  end do
  !$acc parallel num_gangs(1) present(mark) ! expect: lost-scalar-write
  span = mark(n) - mark(1)
  !$acc end parallel
  !$acc end data
  print *, span
  if (span /= 381.0d0) error stop 1
end program
