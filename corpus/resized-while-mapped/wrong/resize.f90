module resize
  implicit none
  private
  public :: ensure
  interface ensure
    module procedure ensure_int, ensure_real
  end interface ensure
contains
  subroutine ensure_int(a, n)
    integer, allocatable, intent(inout) :: a(:)
    integer, intent(in) :: n
    if (allocated(a)) then
      if (size(a) >= n) return
      deallocate(a) ! expect: freed-while-mapped
    end if
    allocate(a(n))
  end subroutine ensure_int

  subroutine ensure_real(a, n)
    real(8), allocatable, intent(inout) :: a(:)
    integer, intent(in) :: n
    if (allocated(a)) then
      if (size(a) >= n) return
      deallocate(a)
    end if
    allocate(a(n))
  end subroutine ensure_real
end module resize
