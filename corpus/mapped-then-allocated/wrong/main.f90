program main
  implicit none
  integer, parameter :: n = 600
  real(8), allocatable :: table(:)
  integer :: i
  !$acc enter data create(table) ! expect: mapped-before-allocation
  allocate(table(n))
  !$acc parallel loop present(table)
  do i = 1, n
    table(i) = i
  end do
  !$acc exit data copyout(table)
  if (table(n) /= n) error stop 1
  deallocate(table)
end program
