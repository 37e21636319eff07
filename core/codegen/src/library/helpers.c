// Helpers for C, OpenCL and CUDA. Each starts with "//# name: kinds of type [on targets][, loops]". The first
// that fits is used, and an operation with none is the target's own function. A kind may be one type, such as f16.
//
// $N is the helper's name and $Q its qualifier. $T is the type, $U its unsigned twin and $R its real part.
// $G qualifies global memory. $Z makes a complex number and $f ends a real literal.
// `name` is that operation on $T, and `real name` on $R.

//# floor_div: signed
// Division that rounds down, as Python's does.
$Q$T $N($T a, $T b) {
  if (b == 0) return 0;
  if (b == -1) return ($T)(0 - ($U)a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

//# floor_mod: signed
// The remainder with the divisor's sign, as in Python.
$Q$T $N($T a, $T b) {
  if (b == 0 || b == -1) return 0;
  const $T r = a % b;
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}

//# floor_div_positive: signed
// Division by a positive number that rounds down, as Python's does.
$Q$T $N($T a, $T b) { return a / b - (a % b < 0); }

//# floor_mod_positive: signed
// The remainder from 0 to b - 1, as in Python.
$Q$T $N($T a, $T b) { return a % b + (a % b < 0 ? b : 0); }

//# floor_div: unsigned
$Q$T $N($T a, $T b) { return b == 0 ? 0 : a / b; }

//# floor_mod: unsigned
$Q$T $N($T a, $T b) { return b == 0 ? 0 : a % b; }

//# floor_mod: float
// The remainder with the divisor's sign, as in Python.
$Q$T $N($T a, $T b) {
  const $T r = `fmod`(a, b);
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}

//# min: signed unsigned on c
$Q$T $N($T a, $T b) { return a < b ? a : b; }

//# max: signed unsigned on c
$Q$T $N($T a, $T b) { return a > b ? a : b; }

//# abs: signed
// The least integer is its own absolute value.
$Q$T $N($T a) { return a < 0 ? ($T)(0 - ($U)a) : a; }

//# sign: float
$Q$T $N($T a) { return ($T)((a > 0) - (a < 0)); }

//# square: float
$Q$T $N($T x) { return x * x; }

//# pow: signed, loops
$Q$T $N($T base, $T n) {
  if (n < 0 && base != 1 && base != -1) return 0;
  $U result = 1, factor = ($U)base;
  for ($U left = ($U)n; left != 0; left /= 2, factor *= factor) {
    if (left % 2 != 0) result *= factor;
  }
  return ($T)result;
}

//# pow: unsigned, loops
$Q$T $N($T base, $T n) {
  $T result = 1;
  for (; n != 0; n /= 2, base *= base) {
    if (n % 2 != 0) result *= base;
  }
  return result;
}

//# rsqrt: float on c
$Q$T $N($T x) { return 1 / `sqrt`(x); }

//# exp10: float on c
$Q$T $N($T x) { return `pow`(10, x); }

//# sinpi: float on c
$Q$T $N($T x) {
  const $T turns = `rint`(x), y = `sin`(3.141592653589793$f * (x - turns));
  return `fmod`(turns, 2) == 0 ? y : -y;
}

//# cospi: float on c
$Q$T $N($T x) {
  const $T turns = `rint`(x), y = `sin`(3.141592653589793$f * (0.5$f - `abs`(x - turns)));
  return `fmod`(turns, 2) == 0 ? y : -y;
}

//# tanpi: float on c cuda
$Q$T $N($T x) { return `sinpi`(x) / `cospi`(x); }

//# frexp_fraction: float
$Q$T $N($T x) {
  int exponent;
  return `frexp`(x, &exponent);
}

//# frexp_exponent: float
$Qint $N($T x) {
  int exponent;
  `frexp`(x, &exponent);
  return exponent;
}

//# modf_fraction: float
$Q$T $N($T x) {
  $T whole;
  return `modf`(x, &whole);
}

//# infinity: float on cuda
$Q$T $N() { return __int_as_float(0x7f800000); }

//# nan: float on cuda
$Q$T $N() { return __int_as_float(0x7fc00000); }

//# opaque: float on cuda
// Keeps the compiler from warning of a division by zero.
$Q$T $N($T x) { return x; }

//# add: complex on cuda
$Q$T $N($T a, $T b) { return $Z(a.x + b.x, a.y + b.y); }

//# sub: complex on cuda
$Q$T $N($T a, $T b) { return $Z(a.x - b.x, a.y - b.y); }

//# neg: complex on cuda
$Q$T $N($T z) { return $Z(-z.x, -z.y); }

//# mul: complex on opencl cuda
$Q$T $N($T a, $T b) { return $Z(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

//# div: complex on opencl cuda
// Smith's method, which does not overflow needlessly.
$Q$T $N($T a, $T b) {
  if (`real abs`(b.x) >= `real abs`(b.y)) {
    const $R r = b.y / b.x, d = b.x + b.y * r;
    return $Z((a.x + a.y * r) / d, (a.y - a.x * r) / d);
  }
  const $R r = b.x / b.y, d = b.x * r + b.y;
  return $Z((a.x * r + a.y) / d, (a.y * r - a.x) / d);
}

//# equal: complex on opencl cuda
$Qbool $N($T a, $T b) { return a.x == b.x && a.y == b.y; }

//# conj: complex on opencl cuda
$Q$T $N($T z) { return $Z(z.x, -z.y); }

//# abs: complex on opencl cuda
$Q$R $N($T z) { return `real hypot`(z.x, z.y); }

//# sqrt: complex on opencl cuda
$Q$T $N($T z) {
  const $R large = `real sqrt`(0.5$f * `abs`(z) + 0.5$f * `real abs`(z.x));
  if (large == 0) return $Z(large, z.y);
  const $R small = 0.5$f * z.y / large;
  return z.x >= 0 ? $Z(large, small) : $Z(`real abs`(small), `real copysign`(large, z.y));
}

//# exp: complex on opencl cuda
$Q$T $N($T z) {
  const $R size = `real exp`(z.x);
  return $Z(size * `real cos`(z.y), size * `real sin`(z.y));
}

//# log: complex on opencl cuda
$Q$T $N($T z) { return $Z(`real log`(`abs`(z)), `real atan2`(z.y, z.x)); }

//# sin: complex on opencl cuda
$Q$T $N($T z) { return $Z(`real sin`(z.x) * `real cosh`(z.y), `real cos`(z.x) * `real sinh`(z.y)); }

//# cos: complex on opencl cuda
$Q$T $N($T z) { return $Z(`real cos`(z.x) * `real cosh`(z.y), -`real sin`(z.x) * `real sinh`(z.y)); }

//# sinh: complex on opencl cuda
$Q$T $N($T z) { return $Z(`real sinh`(z.x) * `real cos`(z.y), `real cosh`(z.x) * `real sin`(z.y)); }

//# cosh: complex on opencl cuda
$Q$T $N($T z) { return $Z(`real cosh`(z.x) * `real cos`(z.y), `real sinh`(z.x) * `real sin`(z.y)); }

//# tanh: complex on opencl cuda
$Q$T $N($T z) {
  const $R x = `real min`(`real max`(z.x, -40.0$f), 40.0$f);
  const $R s = `real sinh`(x), c = `real cos`(z.y), d = s * s + c * c;
  return $Z(s * `real cosh`(x) / d, c * `real sin`(z.y) / d);
}

//# tan: complex on opencl cuda
$Q$T $N($T z) {
  const $T w = `tanh`($Z(-z.y, z.x));
  return $Z(w.y, -w.x);
}

//# pown: complex on opencl cuda, loops
$Q$T $N($T base, int n) {
  const $T one = $Z(1.0$f, 0.0$f);
  $T result = one;
  for (int left = n; left != 0; left /= 2, base = `mul`(base, base)) {
    if (left % 2 != 0) result = `mul`(result, base);
  }
  return n < 0 ? `div`(one, result) : result;
}

//# pow: complex on opencl cuda
$Q$T $N($T base, $T w) {
  if (base.x == 0 && base.y == 0) return $Z(w.x == 0 && w.y == 0 ? 1.0$f : 0.0$f, 0.0$f);
  return `exp`(`mul`(w, `log`(base)));
}

//# pow: complex on c
$Q$T $N($T base, $T w) {
  if (base == 0) return w == 0;
  return `exp`(w * `log`(base));
}

//# pown: float complex on c cuda, loops
$Q$T $N($T base, int n) {
  $T result = 1;
  for (int left = n; left != 0; left /= 2, base *= base) {
    if (left % 2 != 0) result *= base;
  }
  return n < 0 ? 1 / result : result;
}

//# shuffle: signed unsigned float on opencl, loops
// The value that the work-item `source` has. NVIDIA's subgroups have an instruction for it.
$T $N($T value, int source, __local $T *cells) {
#ifdef cl_nv_pragma_unroll
  union { $T value; uint words[sizeof($T) / 4]; } sent = {value};
  for (int at = 0; at < sizeof($T) / 4; ++at)
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(sent.words[at]) : "r"(source));
  return sent.value;
#else
  const uint width = get_local_size(0), height = get_local_size(1);
  barrier(CLK_LOCAL_MEM_FENCE);
  cells[(get_local_id(2) * height + get_local_id(1)) * width + get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  return cells[(uint)source % (width * height * (uint)get_local_size(2))];
#endif
}

//# send: signed unsigned float
// Each word has half of the bits, and a flag that says so.
$Qvoid $N($Gvolatile unsigned *words, int at, $T value) {
  const union { $T value; unsigned bits; } sent = {value};
  words[2 * at] = 0x10000u | (sent.bits & 0xffffu);
  words[2 * at + 1] = 0x10000u | (sent.bits >> 16);
}

//# receive: signed unsigned float, loops
// Waits until both halves have been sent.
$Q$T $N($Gvolatile unsigned *words, int at) {
  unsigned low = 0, high = 0;
  while (low == 0 || high == 0) {
    low = words[2 * at];
    high = words[2 * at + 1];
  }
  const union { unsigned bits; $T value; } received = {(low & 0xffffu) | (high << 16)};
  return received.value;
}
