#include <stdio.h>
#include <stdlib.h>
#ifndef N
#define N 24
#endif
#define AT(a, i, ...) a[(i) * N + __VA_ARGS__]
#define GLUE(a, b) a##b
#if defined(N) && 1 << 2 > 3u
typedef float real;
#else
typedef double real;
#endif
enum { LOW = -1, HIGH };
typedef struct { int rows; real *data, weights[2]; } grid;
static const int taps[] = {1, [2] = HIGH, 'a'};
static real total(const real *p, size_t n) { real s = 0; while (n--) s += *p++; return s; }
int main(int argc, char **argv) {
  int n = N, i, k = 0;
  if (argc > 1) n = atoi(argv[1]);
  grid g = {.rows = n, calloc(N * N, sizeof(real)), {GLUE(1., f)}};
  real y[N], best = 0;
  double t = clock();
#pragma omp parallel for reduction(max : best) lastprivate(k)
  for (i = 0; i < N; i++) {
    y[i] = total(&AT(g.data, i, 0), N) * g.weights[i & 1];
    if (y[i] > best) best = y[i];
    k = i;
  }
  do {
    switch (taps[k % 3]) { case 1: y[0]++; default: if (best < 0) goto next; y[1] /= 2; break; }
  next:;
  } while (++k < n);
  for (unsigned s = n; s > 0; s >>= 1) memcpy(y, g.data + s, 2 * sizeof y[0]);
  printf("%f %f\n", best + y[0], clock() - t);
  return 0;
}
