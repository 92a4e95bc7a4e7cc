! A callee that returns at once for no work does not leave its result unset.
subroutine fill(a, n)
  integer :: n, i
  real :: a(n)
  if (n < 1) return
  !$acc parallel loop present(a)
  do i = 1, n
    a(i) = i
  end do
end subroutine

subroutine total(n, m, s)
  integer :: n, m, i
  real :: work(n), s
  !$acc data create(work)
  call fill(work, n)
  !$acc parallel loop reduction(+:s)
  do i = 1, m
    s = s + work(i)
  end do
  !$acc end data
end subroutine
