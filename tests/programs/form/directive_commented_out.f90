program main
  real :: a(8)
  a = 1
  !!$acc enter data copyin(a)
  !acc enter data copyin(a) ! expect: ignored-directive
end program
