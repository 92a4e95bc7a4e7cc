! Whoever uses an allocatable has it, so `if(allocated(...))` has mapped it.
program main
  real, allocatable :: flux(:)
  logical :: wanted
  read *, wanted
  if (wanted) allocate(flux(100))
  !$acc enter data create(flux) if(allocated(flux))
  call clear(flux)
contains
  subroutine clear(a)
    real :: a(:)
    !$acc kernels present(a)
    a = 1
    !$acc end kernels
  end subroutine
end program
