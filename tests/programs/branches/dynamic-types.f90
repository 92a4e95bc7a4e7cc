program main
  type :: plain
  end type
  type, extends(plain) :: offloaded
  end type
  type(plain) :: first
  type(offloaded) :: second
  real :: a(9), b(9)
  call run(first, a)
  call run(second, b) ! expect: not-present
contains
  subroutine run(solver, x)
    class(plain) :: solver
    real :: x(9)
    select type (solver)
    type is (offloaded)
      !$acc kernels present(x)
      x = 1
      !$acc end kernels
    end select
  end subroutine
end program
