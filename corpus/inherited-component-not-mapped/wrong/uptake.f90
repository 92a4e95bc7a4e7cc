module uptake
  use canopy, only: forest
  implicit none
contains
  subroutine carbon(f, total)
    type(forest), intent(in) :: f
    real(8), intent(out) :: total
    real(8) :: running
    integer :: i, n
    n = f%n
    running = 0.0d0
    !$acc parallel loop present(f) reduction(+:running)
    do i = 1, n
      running = running + f%leaf(i) * f%area(i) ! expect: shallow-copy
    end do
    total = running
  end subroutine carbon
end module uptake
