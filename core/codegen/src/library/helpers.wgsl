// Helpers for WGSL, in the notation of helpers.c. WGSL lacks many functions, and promises too little of others:
// its sine may be off by 2^-11, and its tanh may overflow.

//# floor_div: signed
// Division that rounds down, as Python's does.
fn $N(a: i32, b: i32) -> i32 {
  if (b == 0) { return 0; }
  let q = a / b;
  return q - i32(q * b != a && (a < 0) != (b < 0));
}

//# floor_mod: signed
// The remainder with the divisor's sign, as in Python.
fn $N(a: i32, b: i32) -> i32 { return select(a - b * `floor_div`(a, b), 0, b == 0); }

//# floor_div_positive: signed
// Division by a positive number that rounds down, as Python's does.
fn $N(a: i32, b: i32) -> i32 { return select(a / b, ~(~a / b), a < 0); }

//# floor_mod_positive: signed
// The remainder from 0 to b - 1, as in Python.
fn $N(a: i32, b: i32) -> i32 { return select(a % b, b - 1 - (~a % b), a < 0); }

//# floor_div: unsigned
fn $N(a: u32, b: u32) -> u32 { return select(a / b, 0u, b == 0u); }

//# floor_mod: unsigned
fn $N(a: u32, b: u32) -> u32 { return select(a % b, 0u, b == 0u); }

//# floor_mod: float
// The remainder with the divisor's sign, as in Python.
fn $N(a: f32, b: f32) -> f32 {
  let r = `fmod`(a, b);
  return select(r, r + b, r != 0.0 && (r < 0.0) != (b < 0.0));
}

//# fmod: float, loops
// Long division, which is exact where the % operator can be off by a whole divisor.
fn $N(a: f32, b: f32) -> f32 {
  if (b == 0.0 || !`isfinite`(a)) { return `nan`(); }
  if (abs(a) < abs(b)) { return a; }
  let divisor = frexp(abs(b));
  var r = abs(a);
  for (var e = frexp(r).exp; e >= divisor.exp; e--) {
    let part = ldexp(2.0 * divisor.fract, e - 1);
    if (r >= part) { r -= part; }
  }
  return `copysign`(r, a);
}

//# square: float
fn $N(x: f32) -> f32 { return x * x; }

//# pow: signed unsigned, loops
fn $N(base: $T, n: $T) -> $T {
  if (n < 0 && abs(base) != 1) { return 0; }
  var result = $T(1);
  var factor = base;
  for (var left = u32(n); left != 0u; left /= 2u) {
    if (left % 2u != 0u) { result *= factor; }
    factor *= factor;
  }
  return result;
}

//# pown: float, loops
fn $N(base: f32, n: i32) -> f32 {
  var result = 1.0;
  var factor = base;
  for (var left = u32(abs(n)); left != 0u; left /= 2u) {
    if (left % 2u != 0u) { result *= factor; }
    factor *= factor;
  }
  return select(result, 1.0 / result, n < 0);
}

//# pow: float
// The built-in pow is defined only for a positive base.
fn $N(x: f32, y: f32) -> f32 {
  if (y == 0.0) { return 1.0; }
  if (x == 0.0) { return select(0.0, `infinity`(), y < 0.0); }
  if (x < 0.0 && fract(y) != 0.0) { return `nan`(); }
  let size = pow(abs(x), y);
  return select(size, -size, x < 0.0 && fract(0.5 * y) != 0.0);
}

//# infinity: float
// A constant may not be infinite, so this is made at run time.
fn $N() -> f32 {
  var bits = 0x7f800000u;
  return bitcast<f32>(bits);
}

//# nan: float
fn $N() -> f32 {
  var bits = 0x7fc00000u;
  return bitcast<f32>(bits);
}

//# isnan: float
fn $N(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }

//# isinf: float
fn $N(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) == 0x7f800000u; }

//# isfinite: float
fn $N(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) < 0x7f800000u; }

//# copysign: float
fn $N(x: f32, y: f32) -> f32 { return select(abs(x), -abs(x), bitcast<i32>(y) < 0); }

//# round: float
// Halves go away from zero; the built-in round takes them to the even neighbour.
fn $N(x: f32) -> f32 { return trunc(x) + select(0.0, sign(x), abs(x - trunc(x)) >= 0.5); }

//# ldexp: float
// The built-in ldexp takes no exponent above 128.
fn $N(x: f32, e: i32) -> f32 { return ldexp(ldexp(x, e / 2), e - e / 2); }

//# frexp_fraction: float
fn $N(x: f32) -> f32 { return frexp(x).fract; }

//# frexp_exponent: float
fn $N(x: f32) -> i32 { return frexp(x).exp; }

//# modf_fraction: float
fn $N(x: f32) -> f32 { return x - trunc(x); }

//# ilogb: float
fn $N(x: f32) -> i32 { return select(frexp(x).exp - 1, i32(-2147483648), x == 0.0); }

//# logb: float
fn $N(x: f32) -> f32 { return select(f32(frexp(x).exp - 1), -`infinity`(), x == 0.0); }

//# hypot: float
fn $N(x: f32, y: f32) -> f32 {
  let large = max(abs(x), abs(y));
  if (large == 0.0) { return 0.0; }
  let ratio = min(abs(x), abs(y)) / large;
  return large * sqrt(1.0 + ratio * ratio);
}

//# cbrt: float
fn $N(x: f32) -> f32 {
  if (x == 0.0) { return x; }
  let y = sign(x) * pow(abs(x), 1.0 / 3.0);
  return y + (x / (y * y) - y) / 3.0;
}

//# exp10: float
fn $N(x: f32) -> f32 { return exp2(3.321928095 * x); }

//# log10: float
fn $N(x: f32) -> f32 { return 0.3010299957 * log2(x); }

//# expm1: float
fn $N(x: f32) -> f32 {
  if (abs(x) > 0.5) { return exp(x) - 1.0; }
  let tail = 1.0 / 720 + x * (1.0 / 5040 + x * (1.0 / 40320 + x * (1.0 / 362880)));
  return x * (1.0 + x * (0.5 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x * tail)))));
}

//# log1p: float
fn $N(x: f32) -> f32 {
  if (x < -0.5 || x > 1.0) { return log(1.0 + x); }
  let s = x / (2.0 + x);
  let q = s * s;
  let tail = 2.0 / 9 + q * (2.0 / 11 + q * (2.0 / 13 + q * (2.0 / 15)));
  return s * (2.0 + q * (2.0 / 3 + q * (2.0 / 5 + q * (2.0 / 7 + q * tail))));
}

//# sin_quadrant: float
// The sine of x + quadrant * pi / 2, for x within pi / 4 of zero.
fn $N(x: f32, quadrant: i32) -> f32 {
  let s = x * x;
  let sine = x + x * s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s / 362880.0)));
  let cosine = 1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s * (1.0 / 40320.0 - s / 3628800.0))));
  let y = select(sine, cosine, (quadrant & 1) != 0);
  return select(y, -y, (quadrant & 2) != 0);
}

//# sin_turned: float
// The sine of x + quadrant * pi / 2. Taking pi / 2 off in parts keeps each product exact (Cody and Waite).
fn $N(x: f32, quadrant: i32) -> f32 {
  let k = round(x * 0.6366197724);
  var r = x - k * 1.5703125;
  // The bounds keep a compiler from adding the parts up again.
  r = max(r, -1e30) - k * 4.8351287841796875e-4;
  r = min(r, 1e30) - k * 3.1385570764541626e-7;
  r = max(r, -1e30) - k * 6.077100628276710e-11;
  return `sin_quadrant`(clamp(r, -1.0, 1.0), i32(k) + quadrant);
}

//# sin: float
fn $N(x: f32) -> f32 { return `sin_turned`(x, 0); }

//# cos: float
fn $N(x: f32) -> f32 { return `sin_turned`(x, 1); }

//# tan: float
fn $N(x: f32) -> f32 { return `sin_turned`(x, 0) / `sin_turned`(x, 1); }

//# sinpi: float
fn $N(x: f32) -> f32 {
  let k = round(2.0 * x);
  return `sin_quadrant`(3.141592654 * (x - 0.5 * k), i32(k));
}

//# cospi: float
fn $N(x: f32) -> f32 {
  let k = round(2.0 * x);
  return `sin_quadrant`(3.141592654 * (x - 0.5 * k), i32(k) + 1);
}

//# tanpi: float
fn $N(x: f32) -> f32 { return `sinpi`(x) / `cospi`(x); }

//# atan2: float
fn $N(y: f32, x: f32) -> f32 {
  let large = max(abs(x), abs(y));
  let ratio = select(min(abs(x), abs(y)) / large, 0.0, large == 0.0);
  let t = select(ratio, (ratio - 1.0) / (ratio + 1.0), ratio > 0.4142);
  let q = t * t;
  let tail = 1.0 / 9 - q * (1.0 / 11 - q * (1.0 / 13 - q * (1.0 / 15 - q * (1.0 / 17))));
  let series = 1.0 - q * (1.0 / 3 - q * (1.0 / 5 - q * (1.0 / 7 - q * tail)));
  var angle = t * series + select(0.0, 0.7853981634, ratio > 0.4142);
  if (abs(y) > abs(x)) { angle = 1.570796327 - angle; }
  if (bitcast<i32>(x) < 0) { angle = 3.141592654 - angle; }
  return `copysign`(angle, y);
}

//# atan: float
fn $N(x: f32) -> f32 { return `atan2`(x, 1.0); }

//# asin: float
fn $N(x: f32) -> f32 {
  if (abs(x) > 1.0) { return `nan`(); }
  return `atan2`(x, sqrt((1.0 - x) * (1.0 + x)));
}

//# acos: float
fn $N(x: f32) -> f32 {
  if (abs(x) > 1.0) { return `nan`(); }
  return `atan2`(sqrt((1.0 - x) * (1.0 + x)), x);
}

//# sinh: float
fn $N(x: f32) -> f32 {
  if (abs(x) > 20.0) { return sign(x) * cosh(x); }
  let e = `expm1`(abs(x));
  return 0.5 * sign(x) * (e + e / (e + 1.0));
}

//# tanh: float
fn $N(x: f32) -> f32 {
  let e = `expm1`(2.0 * min(abs(x), 10.0));
  return sign(x) * e / (e + 2.0);
}

//# asinh: float
fn $N(x: f32) -> f32 {
  let a = abs(x);
  if (a > 1e4) { return sign(x) * (log(a) + 0.6931471806); }
  return sign(x) * `log1p`(a + a * a / (1.0 + sqrt(1.0 + a * a)));
}

//# acosh: float
fn $N(x: f32) -> f32 {
  if (x > 1e4) { return log(x) + 0.6931471806; }
  return `log1p`((x - 1.0) + sqrt((x - 1.0) * (x + 1.0)));
}

//# atanh: float
fn $N(x: f32) -> f32 { return 0.5 * sign(x) * `log1p`(2.0 * abs(x) / (1.0 - abs(x))); }

//# erf_series: float, loops
// The Taylor series, for x within 1 of zero.
fn $N(x: f32) -> f32 {
  var series = 0.0;
  for (var k = 11; k >= 0; k--) { series = 1.0 / f32(2 * k + 1) - series * x * x / f32(k + 1); }
  return 1.128379167 * x * series;
}

//# erfc_fraction: float, loops
// Laplace's continued fraction, for x of 1 or more.
fn $N(x: f32) -> f32 {
  if (x > 11.0) { return 0.0; }
  let s = 2.0 * x * x;
  var tail = 0.0;
  for (var k = 24; k > 0; k--) { tail = f32(2 * k * (2 * k - 1)) / (s + f32(4 * k + 1) - tail); }
  return 1.128379167 * x * exp(-x * x) / (s + 1.0 - tail);
}

//# erf: float
fn $N(x: f32) -> f32 {
  if (abs(x) < 1.0) { return `erf_series`(x); }
  return sign(x) * (1.0 - `erfc_fraction`(abs(x)));
}

//# erfc: float
fn $N(x: f32) -> f32 {
  if (x < 1.0) { return 1.0 - `erf`(x); }
  return `erfc_fraction`(x);
}

//# stirling: float
// Stirling's series: what log(gamma(x)) has beyond (x - 1/2) log(x) - x, for x of 4 or more.
fn $N(x: f32) -> f32 {
  let s = 1.0 / (x * x);
  return 0.9189385332 + (1.0 / 12.0 - s * (1.0 / 360.0 - s * (1.0 / 1260.0 - s / 1680.0))) / x;
}

//# gamma_positive: float, loops
fn $N(x: f32) -> f32 {
  if (x > 35.1) { return `infinity`(); }
  var z = x;
  var scale = 1.0;
  for (; z < 4.0; z += 1.0) { scale /= z; }
  for (; z > 5.0; z -= 1.0) { scale *= z - 1.0; }
  return scale * exp((z - 0.5) * log(z) - z + `stirling`(z));
}

//# tgamma: float
fn $N(x: f32) -> f32 {
  if (x >= 0.0) { return `gamma_positive`(x); }
  return -3.141592654 / (x * `sinpi`(x) * `gamma_positive`(-x));
}

//# lgamma: float
fn $N(x: f32) -> f32 {
  let a = abs(x);
  if (a < 8.0) { return log(abs(`tgamma`(x))); }
  let y = (a - 0.5) * log(a) - a + `stirling`(a);
  return select(y, log(3.141592654 / abs(x * `sinpi`(x))) - y, x < 0.0);
}

//# mul: complex
fn $N(a: vec2f, b: vec2f) -> vec2f { return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

//# div: complex
// Scaling the divisor keeps its square from overflowing.
fn $N(a: vec2f, b: vec2f) -> vec2f {
  let unit = b / max(abs(b.x), abs(b.y));
  return `mul`(a, `conj`(unit)) / dot(b, unit);
}

//# equal: complex
fn $N(a: vec2f, b: vec2f) -> bool { return all(a == b); }

//# conj: complex
fn $N(z: vec2f) -> vec2f { return vec2f(z.x, -z.y); }

//# abs: complex
fn $N(z: vec2f) -> f32 { return `real hypot`(z.x, z.y); }

//# sqrt: complex
fn $N(z: vec2f) -> vec2f {
  let large = sqrt(0.5 * `abs`(z) + 0.5 * abs(z.x));
  if (large == 0.0) { return z; }
  let small = 0.5 * z.y / large;
  return select(vec2f(abs(small), `real copysign`(large, z.y)), vec2f(large, small), z.x >= 0.0);
}

//# exp: complex
fn $N(z: vec2f) -> vec2f { return exp(z.x) * vec2f(`real cos`(z.y), `real sin`(z.y)); }

//# log: complex
fn $N(z: vec2f) -> vec2f { return vec2f(log(`abs`(z)), `real atan2`(z.y, z.x)); }

//# sin: complex
fn $N(z: vec2f) -> vec2f { return vec2f(`real sin`(z.x) * cosh(z.y), `real cos`(z.x) * `real sinh`(z.y)); }

//# cos: complex
fn $N(z: vec2f) -> vec2f { return vec2f(`real cos`(z.x) * cosh(z.y), -`real sin`(z.x) * `real sinh`(z.y)); }

//# sinh: complex
fn $N(z: vec2f) -> vec2f { return vec2f(`real sinh`(z.x) * `real cos`(z.y), cosh(z.x) * `real sin`(z.y)); }

//# cosh: complex
fn $N(z: vec2f) -> vec2f { return vec2f(cosh(z.x) * `real cos`(z.y), `real sinh`(z.x) * `real sin`(z.y)); }

//# tanh: complex
fn $N(z: vec2f) -> vec2f {
  let x = clamp(z.x, -40.0, 40.0);
  let s = `real sinh`(x);
  let c = `real cos`(z.y);
  return vec2f(s * cosh(x), c * `real sin`(z.y)) / (s * s + c * c);
}

//# tan: complex
fn $N(z: vec2f) -> vec2f {
  let w = `tanh`(vec2f(-z.y, z.x));
  return vec2f(w.y, -w.x);
}

//# pown: complex, loops
fn $N(base: vec2f, n: i32) -> vec2f {
  var result = vec2f(1.0, 0.0);
  var factor = base;
  for (var left = u32(abs(n)); left != 0u; left /= 2u) {
    if (left % 2u != 0u) { result = `mul`(result, factor); }
    factor = `mul`(factor, factor);
  }
  if (n < 0) { return `div`(vec2f(1.0, 0.0), result); }
  return result;
}

//# pow: complex
fn $N(base: vec2f, w: vec2f) -> vec2f {
  if (all(base == vec2f())) { return vec2f(f32(all(w == vec2f())), 0.0); }
  return `exp`(`mul`(w, `log`(base)));
}

//# f16_from: float
// The nearest float16, as an f32. A tie goes to the even one, which WGSL's own conversions do not promise.
fn $N(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  let size = bits & 0x7fffffffu;
  var rounded = (size + 0xfffu + ((size >> 13u) & 1u)) & 0xffffe000u;
  if (size < 0x38800000u) { rounded = bitcast<u32>(round(abs(x) * 0x1p24f) * 0x1p-24f); }
  if (size >= 0x477ff000u) { rounded = max(size, 0x7f800000u); }
  return bitcast<f32>(rounded | (bits & 0x80000000u));
}

//# bf16_from: float
// The nearest bfloat16, as an f32. A tie goes to the even one.
fn $N(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  let rounded = (bits + 0x7fffu + ((bits >> 16u) & 1u)) & 0xffff0000u;
  return bitcast<f32>(select(rounded, bits, `isnan`(x)));
}
