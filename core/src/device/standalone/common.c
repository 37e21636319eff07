static long wrong;

/* Compares the numbers of one type that lie `stride` bytes apart in a buffer. */
#define COMPARE(name, type, got, want, offset, stride, tolerance)                            \
  for (size_t at = offset; at < sizeof want; at += stride) {                                 \
    type a, b;                                                                               \
    memcpy(&a, (const char *)got + at, sizeof a);                                            \
    memcpy(&b, (const char *)want + at, sizeof b);                                           \
    double x = (double)a, y = (double)b;                                                     \
    if (a != b && !(isnan(x) && isnan(y)) && !(fabs(x - y) < tolerance) && wrong++ < 10)     \
      printf("%s[%zu] is %.17g, but should be %.17g\n", name, at / stride, x, y);            \
  }
