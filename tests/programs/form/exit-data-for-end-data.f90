subroutine fill(a)
  real :: a(9)
  !$acc data create(a)
  !$acc kernels
  a = 1
  !$acc end kernels
  !$acc exit data delete(a) ! expect: malformed-directive
end subroutine
