static long wrong;
static const char *inputs = "";

/* Compares the numbers of one type that lie `stride` bytes apart in a buffer. `value` makes a double of one, and
   rounding explains an error of `bound`. */
#define COMPARE(name, type, value, got, want, offset, stride, bound)                        \
  for (size_t at = 0; at * stride + offset < sizeof want; at++) {                           \
    type a, b;                                                                              \
    memcpy(&a, (const char *)got + at * stride + offset, sizeof a);                         \
    memcpy(&b, (const char *)want + at * stride + offset, sizeof b);                        \
    double x = value(a), y = value(b), most = bound;                                        \
    int is_near = isinf(most) || (most > 0 && fabs(x - y) <= most);                         \
    if (a != b && !(isnan(x) && isnan(y)) && !is_near && wrong++ < 10)                      \
      printf("%s%s[%zu] is %.17g, but should be %.17g\n", inputs, name, at, x, y);          \
  }
