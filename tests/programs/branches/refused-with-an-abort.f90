! The routine that ends the program is in another library.
subroutine total(a, reversed, s)
  real :: a(100), s
  logical :: reversed
  !$acc data create(a)
  !$acc kernels
  a = 1
  !$acc end kernels
  if (reversed) then
    call solver_abort('not ported to the GPU')
    s = sum(a)
  end if
  !$acc end data
end subroutine
