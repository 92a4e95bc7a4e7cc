program main
  implicit none
  type haze
    real(8) :: factor
    real(8), allocatable :: depth(:)
  end type
  integer, parameter :: n = 350
  type(haze) :: sky
  real(8) :: dimming(n)
  integer :: i
  sky%factor = 3.0d0
  allocate(sky%depth(n))
  sky%depth = 0.5d0
  !$acc enter data copyin(sky)
  !$acc parallel loop present(sky) copyout(dimming)
  do i = 1, n
    dimming(i) = sky%factor * sky%depth(i) ! expect: shallow-copy
  end do
  !$acc exit data delete(sky)
  deallocate(sky%depth)
  if (any(dimming /= 1.5d0)) error stop 1
end program
