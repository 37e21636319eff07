! Each subroutine whose name starts with `t_` is imported and compared with gfortran, bit for bit.
! All take an integer, a double and a single array of n by n elements.

module kinds
  use, intrinsic :: iso_fortran_env, only: real64, long => int64
  implicit none
  private
  public :: dp, sp, long, third, weights, smooth, halved, gravity, particle
  integer, parameter :: dp = real64, sp = selected_real_kind(p=6, r=30)
  real(dp), parameter :: third = 1/3.0_dp, hidden = 7
  real(dp), parameter :: weights(-1:1) = [0.25_dp, 0.5_dp, 0.1_dp]
  real :: gravity = 9.81
  type :: particle
    real :: mass = 1.0
  end type
  character(len=*), parameter :: title = 'kinds' // " don't matter"
contains
  subroutine smooth(v, by)
    real(dp), intent(inout) :: v(0:)
    real(dp), intent(in), optional :: by
    integer :: i
    do i = 1, ubound(v, 1) - 1
      v(i) = dot_product(weights, v(i-1:i+1))
    end do
    if (present(by)) v = v*by
  end subroutine
  elemental real(dp) function halved(a) result(b)
    real(dp), intent(in) :: a
    b = a
    if (a > 0) b = a/2
  end function
end module

subroutine t_literals(n, k, x, y)
  implicit double precision (a-h, o-x)
  dimension k(n,n), x(n,n), y(n,n)
  parameter (tenth = 0.1, pi = 4*atan(1d0), m = 7/2)
  do j = 1, n; do i = 1, n
    x(i,j) = 0.1*x(i,j) + tenth*y(i,j) + 0.1d0*y(i,j) + 1/3 + 1./3 + m*pi + 2**(-1) + 1.5e-3_8*i
    y(i,j) = y(i,j)*0.1 + i/2 + 0.3d0 + k(i,j)/3.0 - sqrt(2.)
    k(i,j) = x(i,j)*10
  end do; end do
end

subroutine t_integers(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  integer(8) :: big
  integer(2) :: short
  do j = 1, n
    do i = 1, n
      m = k(i,j)
      big = int(m, 8)*1103515245_8 + i*3000000000_8
      short = m*100
      x(i,j) = big/7 + mod(big, 1000_8) + short/(-3)
      y(i,j) = (i - 3)/2 + mod(j - 4, 3) + modulo(j - 4, -3) + big
      k(i,j) = m/4 + 10*mod(m, 4) + 100*modulo(m, 4) + sign(3, m)*dim(m, i) + m**3 + 2**mod(i, 3) + (-1)**j &
             + iand(m, 6) + ior(m, 1) + ieor(m, i) + ishft(m, -28) + ishft(i, m/4) + not(m) + shifta(m, 1) &
             + merge(1, 0, btest(m, 2)) + ibset(m, 4) + ibclr(m, 0) + max(m, i, -j) + iabs(m)
    end do
  end do
end

subroutine t_wide(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  integer(8) m
  m = n
  m = m + 2147483647
  k(1,1) = m/1000 + merge(1, 0, m > 5) + max(m, 3_8)/7
  k(n,n) = k(n,n) + int(real(16777219 + 2*n)/1)
  l = 33554431 + k(1,n)*0
  j = real(l)/2
  x(1,1) = j
end

subroutine t_rounding(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  do j = 1, n
    do i = 1, n
      k(i,j) = nint(k(i,j)/2.0) + 10*floor(x(i,j)) + 100*ceiling(y(i,j)) + 1000*int(x(i,j)*3) + exponent(x(i,j))
      y(i,j) = aint(y(i,j)*5) + anint(y(i,j)*5) + amod(y(i,j), 0.3) + modulo(y(i,j), -0.7) + sngl(x(i,j)) + float(i)
      x(i,j) = dsign(2d0, x(i,j)) + dmax1(x(i,j), 0.5d0) + dprod(y(i,j), 1.1) + real(x(i,j)) + dsqrt(dabs(x(i,j))) &
             + x(i,j)**2 + x(i,j)**3 + x(i,j)**7 + (x(i,j) + 9)**(-2) - x(i,j)**2.0 + y(i,j)**5 + epsilon(y) + scale(x(i,j), i)
    end do
  end do
end

subroutine t_powers(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  y = y**k + 1.1**k + 0.5**k
  do i = 1, n
    x(i,1) = x(i,1)**(i - 4) + (x(1,n)/2)**333 + (-1d0)**i + 1.01d0**9 + (x(i,n)/2 - y(i,i)/99)**(-37)
  end do
end

subroutine t_lower_bounds(n, k, x, y)
  integer k(0:n-1,-2:n-3); real*8 x(n,2:*); real y(n,n), flat(n*n)
  real*8 t(-n:n)
  flat = reshape(y, [n*n])
  do i = -n, n
    t(i) = i*0.5d0
  end do
  do j = n - 3, -2, -1
    do i = 0, n - 1, 2
      k(i,j) = 100*i + j + lbound(k, 2) + ubound(k, 1) + size(k)
      x(i+1,j+4) = t(-i) + flat(i + 1 + n*(j + 2))
    end do
  end do
  k(0,-2) = j
end

subroutine t_counters(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  do i = 2, n, 3
    k(i,1) = i
  end do
  do j = n, 3, -2
    do l = max(1, j - 2), min(n, j + 1)
      x(l,j) = x(l,j) + l
    end do
    k(j,n) = l
  end do
  m = n
  do l = 1, m
    m = m - 1
    y(l,1) = m
  end do
  y(1,n) = 100*i + 10*j + l
  m = n*n
  do j = max(1, n - 3), n
    k(j,1) = m
    m = m - n
    l = 2 + l
    x(j,n) = m + l
  end do
  k(n,n) = m*l
end

subroutine t_bounds_from_data(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  do j = 1, n
    do i = 1 + modulo(k(1,j), n), n - mod(abs(k(n,j)), 2), 1 + mod(j, 2)
      k(1,j) = k(1,j) + 1
      x(i,j) = x(i,j)*i
    end do
    y(1,j) = i
  end do
  do i = 1, n*n, n + 1
    y(n,1) = y(n,1) + i
  end do
end

subroutine t_jumps(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  if (n < 2) return
  columns: do j = 1, n
    if (k(1,j) == 0) cycle
    do i = 1, n
      if (x(i,j) > 1.5) cycle columns
      if (k(i,j) == 8) exit columns
      if (y(i,j) < -1.5) exit
      if (k(i,j) < 0) go to 10
      x(i,j) = -x(i,j)
10    y(i,j) = i
    end do
    k(2,j) = i
  end do columns
  k(1,1) = j
  do i = 1, n
    if (y(i,n) < 0) goto 20
    if (i == 6) return
  end do
  x(n,n) = 5
20 x(1,n) = i
end

subroutine t_while(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  do j = 2, n
    key = k(j,1)
    i = j - 1
    do while (i >= 1 .and. k(max(i, 1),1) > key)
      k(i+1,1) = k(i,1)
      i = i - 1
    end do
    k(i+1,1) = key
  end do
  i = 0
  do while (n + 3 > i + 3)
    i = i + 2
    x(i-1,1) = i
  end do
  y(1,1) = i
  i = 0
  do while (abs(x(n,n)) < 9 .and. i < n)
    x(n,n) = 2*x(n,n)
    i = i + 1
  end do
  y(n,n) = i
end

subroutine t_select(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  logical odd
  character mode
  do i = 1, n
    odd = mod(i, 2) == 1 .neqv. x(i,1) > 0
    mode = merge('a', 'b', odd)
    select case (k(i,1))
    case default
      y(i,1) = 0
    case (:-5, 0)
      k(i,1) = 3
    case (1:4)
      if (.not. odd .and. i.gt.1) then
        y(i,1) = 1
      else if (mode == 'a') then
        y(i,1) = 2
      else
        y(i,1) = 3
      endif
    end select
  end do
end

subroutine t_sections(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  real*8 row(n)
  x(2:n,:) = x(1:n-1,:) + 1
  k(n:1:-1,1) = k(:,1)
  y = transpose(y) - y(1,1)
  row = x(n,:)/x(n,n)
  x(:,1) = x(:,1)/x(1,1) + row
  k(::2,n) = [(i*i, i = 1, n, 2)]
  y(:,1) = y(modulo(k(:,1), n) + 1, n)
  k = cshift(k, 1, 2) + eoshift(k, -1, 7) + spread(k(1,:), 1, n)
end

subroutine t_reductions(n, k, x, y)
  integer k(n,n), at(2); real*8 x(n,n); real y(n,n)
  at = maxloc(x)
  x(:,1) = sum(x, dim=2) + maxval(y, 1)
  x(1,n) = sum(x*y, mask=k > 0) + product(y(:,1)) + minval(x(2:,n), k(2:,n) > 100)/1d300
  y(1,:) = count(k > 0, 1) + merge(1, 0, any(y > 1.9) .or. all(k < 9))
  k = matmul(k, transpose(k)) + at(1) - at(2) + minloc(k(:,1), 1) + maxval(k)
  k(:,1) = matmul(k(1,:), mod(k, 3))
end

subroutine t_masks(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  where (x > 0) x = sqrt(x)
  where (k > 2)
    k = -k
    y = y + k
  elsewhere (k < -2)
    where (y > 0) y = 0
    k = 50
  elsewhere
    x = transpose(x)
  end where
  forall (i = 1:n, j = 1:n, i /= j) k(i,j) = k(j,i) + i
  forall (i = 2:n)
    x(i,1) = x(i-1,1)
    forall (j = 1:i) y(i,j) = x(i,1) + sum(y(:,j))
  end forall
  do concurrent (j = 1:n, i = 1:n:2, k(i,j) > 0)
    x(i,j) = x(i,j) + j
  end do
end

subroutine t_tables(n, k, x, y)
  integer k(n,n), steps(3), grid(2,2); real*8 x(n,n), c(0:3), w; real y(n,n)
  integer, parameter :: sizes(*) = (/ (2*i, i = 1, 3) /), turn(2,3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  real local(sizes(2))
  data steps /3, -1, 2/, w /0.1/
  data (c(i), i = 0, 2) /2*0.5d0, -1/, grid /1, 2, 3, 4/
  local = [y(1,1), 2., 3., real(n)]
  do i = 1, n
    k(i,1) = steps(mod(i, 3) + 1) + grid(2, mod(i, 2) + 1) + turn(2, mod(i, 3) + 1) + sum(sizes)
    x(i,1) = c(mod(i, 4))*w + local(mod(i, 4) + 1)
  end do
end

subroutine t_modules(n, k, x, y)
  use kinds, wp => dp
  integer(kind=4) :: k(n,n)
  real(wp), dimension(n,n), intent(inout) :: x
  real(sp) :: y(n,n)
  real(wp), allocatable :: copy(:,:)
  type(particle) :: unused
  allocate(copy(0:n-1,n))
  hidden = 2
  copy(:,:) = halved(x)
  call smooth(x(:,1))
  call smooth(by=third, v=x(n,:))
  associate (column => copy(:,n), factor => hidden*gravity)
    y(:,1) = column*factor + copy(0,1)
  end associate
  deallocate(copy)
end

subroutine t_calls(n, k, x, y)
  integer k(n,n); real*8 x(n,n), norm, square, a; real y(n,n)
  external norm
  square(a) = a*a + n
  m = 0
  do j = 1, n
    call axpy(n - j + 1, square(x(1,1)), x(j,j), 1, x(j,1), 1, j > 1)
    call bump(m, k(1,j))
    y(1,j) = norm(n, x(j,1), n) + m
    call inner
  end do
  call clear(k, n*n - 1)
  call clear(k(1,1), n*n/2)
  call corner(x(2 - 1/n,2 - 1/n), n, n - 1)
contains
  subroutine inner
    m = m + 2
    y(n,j) = y(n,j) + m
  end subroutine
end

subroutine axpy(n, a, x, incx, y, incy, wanted)
  real*8 a, x(*), y(1)
  logical wanted
  if (.not. wanted) return
  do i = 0, n - 1
    y(1 + i*incy) = y(1 + i*incy) + a*x(1 + i*incx)/64
  end do
end

subroutine bump(total, by)
  integer total, by
  total = total + by
  by = 0
end

double precision function norm(n, x, inc)
  real*8 x(*)
  norm = 0
  ix = 1
  do i = 1, n
    norm = norm + abs(x(ix))
    ix = ix + inc
  end do
end

subroutine clear(flat, count)
  integer count, flat(count)
  flat(2::3) = -1
end

subroutine corner(a, lda, m)
  real*8 a(lda,*)
  a(1:m,1:m) = a(1:m,1:m)/2
end

subroutine t_complex(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  complex*16 z, turn
  parameter (turn = (0.6d0, -0.8d0))
  do i = 1, n
    z = dcmplx(x(i,1), y(i,1))*turn + conjg(cmplx(i, 0.1))
    x(i,1) = dimag(z*z) + dble(z)
    y(i,1) = z
  end do
end

subroutine t_openmp(n, k, x, y)
  integer k(n,n); real*8 x(n,n), t, row(n); real y(n,n)
  m = 0
  !$omp parallel private(t, row)
  !$omp do reduction(+:m)
  do j = 1, n
    row = x(:,j)
    do i = 1, n
      t = row(n + 1 - i)
      x(i,j) = t*t
      m = m + k(i,j)
    end do
  end do
  !$omp end do nowait
  !$omp end parallel
  y(1,1) = m
end

subroutine t_common(n, k, x, y)
  integer k(n,n); real*8 x(n,n); real y(n,n)
  common /state/ calls, last
  calls = 0
  last = 1
  do i = 1, n
    call tally
    k(i,1) = last
  end do
  y(1,1) = calls
end

subroutine tally
  common /state/ total, latest
  save
  total = total + 0.5
  do i = 1, 3
    latest = latest + 1
  end do
end

subroutine not_understood(p)
  real, pointer :: p(:)
  real a, b
  equivalence (a, b)
  read (*, *) a
end
