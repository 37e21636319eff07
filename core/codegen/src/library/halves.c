
//# f32_from: f16 on cuda
$Qfloat $N($T bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

//# f32_from: f16 on opencl
$Qfloat $N($T bits) { return vload_half(0, (const half *)&bits); }

//# f32_from: f16
// The value of a float16, from its bits.
$Qfloat $N($T bits) {
  const unsigned size = bits & 0x7fffu;
  union { unsigned bits; float x; } wide = {(size << 13) + (size < 0x7c00u ? 0x38000000u : 0x70000000u)};
  // A subnormal number lacks the leading one that it has just been given.
  if (size < 0x400u) wide.x = 2 * wide.x - 0x1p-14f;
  wide.bits |= (bits & 0x8000u) << 16;
  return wide.x;
}

//# f32_from: bf16
// A bfloat16 is the upper half of a float.
$Qfloat $N($T bits) {
  const union { unsigned bits; float x; } wide = {(unsigned)bits << 16};
  return wide.x;
}

//# f16_from: f32 on cuda
$Qunsigned short $N(float x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

//# f16_from: f32 on opencl
$Qushort $N(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half *)&bits);
  return bits;
}

//# f16_from: f32
// The bits of the nearest float16. A tie goes to the even one.
$Qunsigned short $N(float x) {
  const union { float x; unsigned bits; } wide = {x}, small = {`abs`(x) + 0.5f};
  const unsigned size = wide.bits & 0x7fffffffu;
  unsigned bits = (size - 0x38000000u + 0xfffu + (size >> 13 & 1)) >> 13;
  // Beside 0.5, a float has the spacing of the subnormal numbers.
  if (size < 0x38800000u) bits = small.bits - 0x3f000000u;
  if (size >= 0x47800000u) bits = size > 0x7f800000u ? 0x7e00u : 0x7c00u;
  return (unsigned short)(bits | (wide.bits >> 16 & 0x8000u));
}

//# bf16_from: f32 on cuda
$Qunsigned short $N(float x) {
#if __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  const unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
#endif
}

//# bf16_from: f32
// The bits of the nearest bfloat16. A tie goes to the even one.
$Qunsigned short $N(float x) {
  const union { float x; unsigned bits; } wide = {x};
  return (unsigned short)(x != x ? 0x7fc0u : (wide.bits + 0x7fffu + (wide.bits >> 16 & 1)) >> 16);
}

//# round_to_odd: f64
// A float whose last bit tells whether any were lost. Rounding it to 16 bits is as good as rounding x.
$Qfloat $N(double x) {
  union { float x; unsigned bits; } cut = {(float)x};
  if (cut.x < x || cut.x > x) cut.bits = (cut.bits - (`abs`((double)cut.x) > `abs`(x))) | 1;
  return cut.x;
}

//# pair: half on cuda
$Qunsigned $N($T low, $T high) { return low | (unsigned)high << 16; }

//# f16x2_from: f32 on cuda
$Qunsigned $N(float low, float high) {
#if __CUDA_ARCH__ >= 800
  unsigned pair;
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  return pair;
#else
  return `f16_from`(low) | (unsigned)`f16_from`(high) << 16;
#endif
}

//# bf16x2_from: f32 on cuda
$Qunsigned $N(float low, float high) {
#if __CUDA_ARCH__ >= 800
  unsigned pair;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  return pair;
#else
  return `bf16_from`(low) | (unsigned)`bf16_from`(high) << 16;
#endif
}
