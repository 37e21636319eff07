/* The value of a 16-bit float that has so many bits of fraction. */
static double half_value(int bits, int fraction)
{
  int size = bits & 0x7fff, infinity = 0x7fff >> fraction << fraction, bias = 0x3fff >> fraction;
  int scale = size >> fraction ? (size >> fraction) - 1 : 0;
  double x = ldexp(size - (scale << fraction), scale + 1 - bias - fraction);
  if (size >= infinity) x = size == infinity ? INFINITY : NAN;
  return bits & 0x8000 ? -x : x;
}
#define FLOAT16(bits) half_value(bits, 10)
#define BFLOAT16(bits) half_value(bits, 7)
