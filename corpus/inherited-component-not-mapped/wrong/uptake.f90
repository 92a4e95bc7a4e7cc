module uptake
  use canopy, only: forest
  implicit none
contains
  subroutine carbon(f, total)
    type(forest), intent(in) :: f
    real(8), intent(out) :: total
    integer :: i, n
    n = f%n
    total = 0.0d0
    !$acc parallel loop present(f) reduction(+:total)
    do i = 1, n
      total = total + f%leaf(i) * f%area(i) ! expect: shallow-copy
    end do
  end subroutine carbon
end module uptake
