! Each round works on the block that the round before it mapped.
subroutine pipeline(n, width)
  integer :: n, width, first, block
  real :: work(width, n)
  !$acc enter data create(work(:, 1))
  do first = 1, n, width
    block = (first - 1) / width + 1
    !$acc enter data create(work(:, block + 1))
    !$acc kernels present(work(:, block))
    work(:, block) = 1
    !$acc end kernels
  end do
  !$acc exit data delete(work) finalize
end subroutine
