/* Each function whose name starts with `kernel` is replaced by its generated C, and `main` must print the same. With
 * `REPLACED` they are only declared, so a compiler also holds each replacement to its original's type. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define ROWS 7
#define COLUMNS 9
#define SIDE 6

typedef float real;
typedef const real *input;
typedef long long row[3];
enum shade { LIGHT, DARK };

extern double grid[SIDE][SIDE + 1], *cursor;
extern long calls;
extern int width;

void kernel_rows(int m, int n, double alpha, double a[ROWS][COLUMNS], double b[COLUMNS][ROWS]);
real kernel_typedefs(size_t n, void *unused, input x, const row *table, enum shade shade, char letter);
void kernel_temporaries(int h, int w, const float image[h][w + 2], float (*out)[w]);
long long kernel_globals(void);
bool kernel_flat(long n, int m, const int16_t *restrict from, bool *any, unsigned *total);
void kernel_launches(int steps, int n, int sum[n], int y1[n]);
double kernel_own_array(int n);

#ifndef REPLACED
/* Its one caller passes the macros, but another calls it through a pointer with less. */
void kernel_rows(int m, int n, double alpha, double a[ROWS][COLUMNS], double b[COLUMNS][ROWS]) {
  int i, j;
#pragma scop
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++) a[i][j] += alpha * b[j][i];
#pragma endscop
}

real kernel_typedefs(size_t n, void *unused, input x, const row *table, enum shade shade, char letter) {
  real total = letter;
  for (size_t i = 0; i < n; i++) total += x[i] * table[i][2] + (shade == DARK);
  return total;
}

void kernel_temporaries(int h, int w, const float image[h][w + 2], float (*out)[w]) {
  float across[h][w];
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) across[y][x] = image[y][x] + image[y][x + 2];
  for (int y = 1; y < h; y++)
    for (int x = 0; x < w; x++) out[y][x] = across[y][x] - across[y - 1][x];
}

long long kernel_globals(void) {
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < width; j++) {
      grid[i][j] += cursor[j] * i;
      calls++;
    }
  return 2 * calls;
}

bool kernel_flat(long n, int m, const int16_t *restrict from, bool *any, unsigned *total) {
  for (long i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      any[i] = any[i] || from[i * m + j] > 5;
      *total += from[i * m + j];
    }
  return any[0];
}

void kernel_launches(int steps, int n, int sum[n], int y1[n]) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 1; i < n; i++) y1[i] = (sum[i - 1] + sum[i]) % 100;
#pragma omp parallel for
    for (int i = 1; i < n; i++) sum[i] = y1[i] + t;
  }
}

double kernel_own_array(int n) {
  double squares[n], total = 0;
  for (int i = 0; i < n; i++) squares[i] = i * i;
  for (int i = 0; i < n; i++) total += squares[i] * squares[n - 1 - i];
  return total;
}
#endif

#ifndef DECLARATIONS
double grid[SIDE][SIDE + 1], *cursor;
long calls;
int width;

#define FILL(type, array) \
  for (size_t at = 0; at < sizeof array / sizeof(type); at++) ((type *)array)[at] = (type)(at * 7 % 11)
#define SHOW(type, array) \
  for (size_t at = 0; at < sizeof array / sizeof(type); at++) printf("%g ", (double)((type *)array)[at])

int main(void) {
  double a[ROWS][COLUMNS], b[COLUMNS][ROWS], line[SIDE];
  float image[4][7], out[4][5];
  row table[5];
  int16_t shorts[12];
  bool any[3] = {false};
  unsigned total = 1;
  int first[20], second[20];
  FILL(double, a); FILL(double, b); FILL(double, line); FILL(double, grid); FILL(float, image); FILL(float, out);
  FILL(long long, table); FILL(int16_t, shorts); FILL(int, first); FILL(int, second);

  void (*partly)(int, int, double, double[ROWS][COLUMNS], double[COLUMNS][ROWS]) = kernel_rows;
  kernel_rows(ROWS, COLUMNS, 0.5, a, b);
  partly(3, 4, 2, a, b);
  printf("%g\n", kernel_typedefs(5, NULL, image[0], (const row *)table, DARK, 'a'));
  kernel_temporaries(4, 5, (const float(*)[7])image, out);
  cursor = line;
  for (width = 2; width < SIDE; width += 3) printf("%lld\n", kernel_globals());
  printf("%d ", kernel_flat(3, 4, shorts, any, &total));
  kernel_launches(3, 20, first, second);
  printf("%u %g\n", total, kernel_own_array(6));
  SHOW(double, a); SHOW(double, grid); SHOW(float, out); SHOW(bool, any); SHOW(int, first); SHOW(int, second);
}
#endif
