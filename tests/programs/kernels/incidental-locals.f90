! Loop bounds and a scratch record need not be present. A table does.
subroutine fill(a)
  type :: pair
    real :: x, y
  end type
  real :: a(:)
  integer :: n(1), i
  real :: weights(4)
  type(pair) :: p
  n = shape(a)
  weights = 1
  !$acc parallel loop default(present)
  do i = 1, n(1)
    p%x = i
    a(i) = p%x * weights(2) ! expect: not-present
  end do
end subroutine
