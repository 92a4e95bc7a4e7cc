! Without __CUDA the loop is OpenMP's, and nobody builds the other directives.
subroutine twice(a, n)
  integer :: n, i
  real :: a(n)
  !$acc data copy(a)
  !$acc kernels
  a = 1
  !$acc end kernels
#ifdef __CUDA
  !$acc parallel loop
#endif
  do i = 1, n
    a(i) = 2 * a(i)
  end do
  !$acc end data
end subroutine
