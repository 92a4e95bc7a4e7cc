program main
  implicit none
  integer, parameter :: n = 200000
  real(8), allocatable :: scratch(:)
  real(8) :: peak
  integer :: i
  allocate(scratch(n))
  scratch = 1.0d0
  peak = 0
  !$acc data copy(scratch)
  !$acc parallel loop present(scratch) reduction(max:peak)
  do i = 1, n
    scratch(i) = scratch(i) * i
    peak = max(peak, scratch(i))
  end do
  deallocate(scratch) ! expect: freed-while-mapped
  !$acc end data
  print *, peak
  if (peak /= n) error stop 1
end program
