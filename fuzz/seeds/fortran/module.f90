#define TWICE(x) (2*(x))
module grid
  use iso_fortran_env, only: dp => real64
  implicit none
  real(dp), parameter :: w(-1:1) = [0.25_dp, 0.5_dp, 0.25_dp]
contains
  subroutine relax(a, b, s)
    real(dp), intent(inout) :: a(0:,:), b(:,:), s
    integer :: i, j, at(2)
    real(dp), allocatable :: t(:)
    allocate(t(size(a, 2)))
#if defined(SLOW) || TWICE(1) > 1
    t(:) = sum(a, dim=1)
#endif
    !$omp parallel do private(i) reduction(+:s)
    do j = 1, size(a, 2)
      do i = 1, ubound(a, 1) - 1
        b(i,j) = dot_product(w, a(i-1:i+1,j)) - half(t(j))**3
        s = s + b(i,j)
      end do
    end do
    where (b > 0) b = cshift(b, 1, 2); at = maxloc(b)
    forall (i = 1:size(b, 1), i /= 2) b(i,1) = b(1,1)**i
    i = 1
    search: do while (i < at(1) .and. s > 0)
      if (b(i,1) < 0) exit search
      i = i + 1
    end do search
  end subroutine
  elemental real(dp) function half(x) result(y)
    real(dp), intent(in) :: x
    y = x/2
  end function
end module
