/* Each function is imported, and must leave in `out` what the compiled C does. `out` starts with small numbers of both signs. */

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define min(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) \
  ((a) > (b) ? (a) : (b))

void counting_down(int n, int out[n][n]) {
  int i, j;
  for (i = n - 1; i >= 0; i--) {
    for (j = i + 1; j < n; j++) out[i][j] = out[i + 1][j] + 2 * out[i][j - 1] + i - j;
    for (j = n - 1; j > i; j -= 2) out[j][i] += out[i][j] * j;
    out[i][i] += 100 * j;
  }
  for (size_t k = n; k > 0; k--) out[0][k - 1] += out[0][n - 1];
  for (size_t k = n; k-- > 0;) out[k][0] += out[n - 1][0];
}

void tiles(int n, int out[n][n]) {
  for (int ii = 0; ii < n; ii += 3)
    for (int i = ii; i < min(ii + 3, n); ++i)
      for (int j = MAX(0, i - 2); j <= i + 1 && j < n; j += 2) out[i][j] = 10 * ii + i - j;
}

void bounds_in_variables(int n, int out[n][n]) {
  const int tile = 4;
  for (int ii = 0; ii < n; ii += tile) {
    int end = ii + tile, rows = n - ii > 3 ? 3 : n - ii;
    if (end > n) end = n;
    for (int i = ii; i < end; i++)
      for (int j = 0; j < rows || j < 1; j++) out[i][j] += end + 10 * rows;
  }
}

void remainders(int n, int out[n][n]) {
  for (int i = 0; i < n; i++) {
    int k = 1;
    for (; k + 3 < n; k += 4) out[i][k + 3] += 1;
    for (; k + 1 < n; k += 2) out[i][k + 1] += 20;
    while (k < n) {
      out[i][k] += 300;
      k++;
    }
    out[i][0] = k;
    for (k = n - n % 3; k != n; k++) out[i][k] *= 3;
    for (k = (i - 3) / 4 * 4; k < (n & ~3); k++) out[i][k] += n & 1;
  }
}

void two_counters(int n, int out[n][n]) {
  int i, j;
  for (i = 0, j = n - 1; i < j; i += 2, j--) out[i][j] = out[j][i] = i - j;
  for (int low = 0, high = n - 1; low < high; low++, high--) out[low][high] += 5;
  int at = 0, twice = 1;
  for (; at + 2 < n; at += 3, twice += 6) out[at][0] += twice;
  out[0][0] = 100 * at + twice;
}

void counter_from_the_last_round(int n, int out[n][n]) {
  int j = 5;
  for (int i = 0; i < n; i++) {
    out[i][0] = j;
    for (j = 1; j < i; j += 2) out[i][j] = 1;
  }
}

void jumps(int n, int out[n][n]) {
  if (n < 2) return;
  for (int i = 0; i < n; i++) {
    int weight = 1;
    for (int j = 0; j < 9; j++) {
      if (j == n) break;
      out[j][i] -= 1;
      if (j % 4 == 3 && j > i) break;
      if (out[i][j] < 0) {
        out[i][j] = 0;
        if (j & 1) continue;
        weight++;
      }
      out[i][j] += weight;
    }
    if (i == 1) continue; else out[i][i] *= 2;
  }
}

void branches(int n, int out[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++)
      if (j + 1 < n && out[i][j + 1] <= 0 && !(j & 1)) {
        out[i][j + 1] = i;
        out[i - 1][j] -= 1;
      } else if (j > 3)
        out[i][j] = j < i ? -1 : i << 2;
}

void division(int n, int out[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int sum = 3 * i - 5 * j, data = out[i][j], least = INT_MIN + (data > 0);
      sum++;
      out[i][j] = sum / 4 + 10 * (sum % 3) + 100 * ((i - 3) / (j - 19)) + 1000 * (sum % (j - 19)) + (i + j) / 2;
      out[i][j] += 7 * (data / 2) + 31 * (data % 4) + 97 * (data / -3) + 211 * (data % -2) + (data >> 1) + least / 1000 + least % 7;
    }
}

void integer_types(int n, int out[n][n]) {
  for (unsigned i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      int data = out[i][j];
      signed char phase = 40 * i + j;
      unsigned char byte = data;
      bool truth = data;
      unsigned hash = i * 2654435761u + data;
      int64_t wide = (j + 1) * 3000000000 / 7 + data * 1000000000LL;
      out[i][j] = phase + byte * truth + (i - 3 < 4) + 2 * (data < 2u) + 4 * (data < 0x80000000) + 8 * (data < 2L);
      out[i][j] += hash % 1000 + (hash >> 28) + wide % 9973 + (i - 1) / 2 % 11 + ~(data > 0) + (j << 33 >> 32) + (1 << j);
    }
}

void float_types(int n, int out[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float x = out[i][j] / 7.0f, half = 0.5 * x, tenth = 0.1 * x, third = 1.0 / 3.0;
      double fine = 0.1 * x + 0.1f * x + i / 3.0 + sqrt(third) + sqrtf(j) + (x < 0.1 ? M_PI : FLT_EPSILON) + fabs(x) * (1 / 2);
      out[i][j] = (fine + half + tenth + (16777217L + j) * 1.0f - 16777216 + pow(3, j % 3)) * 1e7;
    }
}

void local_arrays(int n, int out[n][n]) {
  static const int weights[] = {3, -1, 4};
  int t[n];
  for (int i = 0; i < n; i++) t[i] = (int)sqrt((double)(i * i * i));
  for (int i = 0; i < n / 2; i++) {
    int mirror = n - 1 - i, rows[2][3] = {{i}, {1, 2}}, flat[2][2] = {7, 0, 9}, part[i + 1];
    for (int j = 0; j <= i; j++) rows[j % 2][j % 3] += part[j] = weights[j % 3];
    out[i][mirror] = t[mirror] - t[i] + rows[0][0] + rows[0][2] + 10 * rows[1][1] + flat[1][i % 2] + part[i / 2];
    out[abs(out[i][0]) % n][0] += 1;
  }
}

void pointers(int n, int out[n][n]) {
  int turned[n * (n + 1)];
  for (int i = 0; i < n; i++) {
    const int *restrict row = out[i], *last = &out[i][n - 1];
    int *column = turned + i;
    for (int j = 0; j < n; j++) column[j * (n + 1) + 1] = row[j] + *last + *(last - j);
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) out[i][j] = turned[i * n + i + n - j];
}

#define STEP 2
#define PENALTY -3
#define NEXT i + 1
#define SQUARE(x) x * x
#define real short
#define BUMP(place) { place += STEP; }

static inline short clipped(int value, int limit) { return min(value, limit); }

void macros(int n, int out[n][n]) {
  for (int i = 0; i < n; i += STEP) {
    real big = 40000;
#ifdef STEP
#if !defined(PENALTY)
    out[i][0] = 1;
#elif STEP
    out[i][0] = NEXT * 10 + SQUARE(i + 2) - PENALTY + big + clipped(70000 * i, 80000);
#endif
#else
    out[i][0] = 2;
#endif
    BUMP(out[0][min(i + 1, min(n - 1, 4))])
  }
}

void parameter_as_scratch(int n, int out[n][n]) {
  n -= 1;
  for (; n > 0; n--) out[n][n - 1] = n;
}

#define CAT(a, b) a##b
#define XCAT(a, b) CAT(a, b)
#define FIRST(a, ...) a
#define ALL(...) (0 __VA_OPT__(, ) __VA_ARGS__)
#define TAIL(a, rest...) (a, ##rest)
#define twice(x) (2 * (x))
#define later twice
#define ping(a) a * pong
#define pong(a) ping(a)
#define EMPTY

void rescanning(int n, int out[n][n]) {
  int self = 5, pong = 3, x12 = 7;
#define self (self + 1)
  out[0][0] = later(later(self)) + ping(2)(9) + XCAT(x, XCAT(1, STEP)) + CAT(, 4) + CAT(1, 0);
#if (-1 < 0u) || 'a' != 97 || (1 ? 0 : 1 / 0) || defined UNSET || UNSET || INT_MAX >> 30 != 1
  out[0][0] = 0;
#elif STEP * 2 == 4 && !defined(__AVX512F__)
  out[n - 1][0] += FIRST(1, 2, 3) + ALL() + ALL(10, 20) + TAIL(100) + TAIL(1, 1000) EMPTY;
#endif
}
#undef self
#undef pong

typedef struct { int x, y; } point;
typedef int row[3];
enum side { LEFT = -1, RIGHT = 1, BOTH };
static const unsigned char primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61};
static int calls = 10;

static point mirrored(point p) { return (point){.x = p.y, .y = -p.x}; }

static void swap(int *a, int *b) {
  int t = *a;
  *a = *b, *b = t;
  calls++;
}

static int find(const int *from, int count, int wanted) {
  for (int i = 0; i < count; i++)
    if (from[i] >= wanted) return i;
  return -1;
}

void structs_and_helpers(int n, int out[n][n]) {
  point corners[2] = {1, 2, {.y = 4}};
  row weights = {[1] = BOTH, LEFT};
  for (int i = 0; i < n; i++) {
    point p = {i, out[i][0]}, *last = &corners[1];
    corners[i % 2] = mirrored(p);
    swap(&out[i][0], &out[n - 1 - i][n - 1]);
    swap(&p.x, &last->y);
    out[i][i] += p.x + 3 * corners[0].y + last->x + weights[i % 3] + primes[i] + 100 * find(out[i], n, 4) + calls;
  }
  out[0][0] += sizeof primes / sizeof primes[0] + sizeof(row) + sizeof(out[0]);
}

void memory(int n, int out[n][n]) {
  int *copy = malloc(sizeof(int) * n * n), *counts = calloc(n, sizeof *counts);
  if (!copy || counts == NULL) return;
  for (int i = 0; i < n; i++) memcpy(copy + i * n, out[i], n * sizeof(int));
  memset(out, 0, n * sizeof out[0]);
  for (int k = 0; k < n * n; k++) copy[k] += k;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) counts[j] += copy[i * n + j], out[j][i] = counts[j];
  free(copy), free(counts);
}

void sorting(int n, int out[n][n]) {
  int *a = out[0];
  for (int i = 1; i < n; i++) {
    int key = a[i], j = i - 1;
    while (j >= 0 && a[j] > key) a[j + 1] = a[j], j--;
    a[j + 1] = key;
  }
}

void steps_of_all_kinds(int n, int out[n][n]) {
  int k = 0, packed = -1, last = n - 1;
  for (int i = 0; i < n; i += n) out[i][0] += 1;
  for (uint8_t i = 0; i < 200; i += 50) out[0][0] += i;
  for (int s = n; s > 0; s >>= 1) out[s - 1][0] += s;
  for (int i = 0; i < n; i++) {
    if (out[i][0] > 0) out[0][++packed] += 1000;
    for (int j = 0; j < n; j++)
      if (out[i][j] & 1) k += 1; else k++;
    out[i][last] += k;
    last = i;
  }
  for (int *p = out[n - 1], *end = p + n; p < end; p += 2) *p += end - p;
}

void statements_outside_loops(int n, int out[n][n]) {
  int sum = out[0][0];
  for (int i = 1; i < n; i++) sum += out[i][0];
  sum *= 2;
  if (sum > 0) out[0][0] += 1;
  out[0][n - 1] += sum;
}

void statics_and_rows(int n, int out[n][n]) {
  static int seen[4];
  int tile[2][3] = {1, 2, 3, 4, 5, 6};
  memset(&tile[0][0], 0, 6 * sizeof(int));
  for (int i = 0; i < n; i++) out[i][0] = ++seen[i % 4] + tile[1][2];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (out[i][j]++ > 7) return;
}
