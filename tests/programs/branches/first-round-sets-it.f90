! Only the rounds after the first read the old direction.
subroutine descend(g, n, rounds)
  integer :: n, rounds, round
  real :: g(n), direction(n)
  !$acc data copyin(g) create(direction)
  do round = 1, rounds
    if (round == 1) then
      !$acc kernels
      direction = g
      !$acc end kernels
    else
      !$acc kernels
      direction = g + 0.5 * direction
      !$acc end kernels
    end if
  end do
  !$acc end data
end subroutine
