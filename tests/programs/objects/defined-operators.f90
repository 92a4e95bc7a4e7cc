module fields
  type :: field
    real :: v(9)
  end type
  interface assignment(=)
    module procedure fill
  end interface
  interface operator(.total.)
    module procedure total
  end interface
contains
  subroutine fill(f, value)
    type(field), intent(inout) :: f
    real, intent(in) :: value
    !$acc kernels present(f)
    f%v = value
    !$acc end kernels
  end subroutine

  real function total(f)
    type(field), intent(in) :: f
    !$acc update self(f%v)
    total = sum(f%v)
  end function
end module

program main
  use fields
  type(field) :: f
  !$acc data create(f)
  f = 1.0
  inquire(iolength=length) f%v
  print *, .total. f
  f = 2.0
  print *, f%v ! expect: stale-host-read
  !$acc end data
end program
