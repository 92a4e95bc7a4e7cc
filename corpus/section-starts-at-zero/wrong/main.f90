program main
  implicit none
  integer :: n, i
  real(8), allocatable :: salt(:)
  n = 1000
  allocate(salt(n))
  do i = 1, n
    salt(i) = i
  end do
  !$acc data copy(salt(0:n)) ! expect: section-out-of-bounds
  !$acc parallel loop present(salt(1:n))
  do i = 1, n
    salt(i) = salt(i) + 35.0d0
  end do
  !$acc end data
  do i = 1, n
    if (salt(i) /= i + 35.0d0) error stop 1
  end do
  deallocate(salt)
end program
