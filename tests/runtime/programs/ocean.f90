module state
  implicit none
  type :: layer
    real(8), allocatable :: salt(:), heat(:)
  end type
contains
  subroutine mix(n, depth, flux)
    integer, intent(in) :: n
    real(8), intent(in) :: depth(n)
    real(8), intent(out) :: flux(n)
    integer :: i
    !$acc parallel loop copyin(depth) &
    !$acc& copyout(flux) async(1)
    do i = 1, n
      flux(i) = 2 * depth(i)
    end do
    !$acc wait(1)
  end subroutine
end module

program ocean
  use state
  use openacc
  implicit none
  type(layer) :: top
  real(8), allocatable :: grid(:, :)
  real(8) :: depth(50), flux(50), tide(20)
  integer :: i
  allocate(grid(10, 30), top%salt(40), top%heat(60))
  grid = 1; depth = 1; tide = 1; top%salt = 1; top%heat = 1
  call mix(50, depth, flux)
  !$acc enter data copyin(top)
  !$acc enter data copyin(top%salt, top%heat)
  call acc_copyin(tide)
  !$acc parallel loop copy(grid) present(top, tide)
  do i = 1, 30
    grid(1, i) = top%salt(i) + top%heat(i) + tide(1)
  end do
  !$acc exit data delete(top%salt, top%heat)
  !$acc exit data delete(top)
  call acc_delete(tide)
  if (grid(1, 30) /= 3 .or. flux(50) /= 2) stop 1
end program
