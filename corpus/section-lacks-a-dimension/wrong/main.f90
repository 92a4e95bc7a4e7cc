program main
  implicit none
  integer, parameter :: nx = 40, ny = 30
  real(8) :: ice(nx, ny)
  integer :: i, j
  !$acc parallel loop collapse(2) copyout(ice(1:nx)) ! expect: section-rank
  do j = 1, ny
    do i = 1, nx
      ice(i, j) = i + j
    end do
  end do
  if (ice(nx, ny) /= nx + ny) error stop 1
end program
