#define N 100
/* A triangular solve, backwards. */
static double solve(int n, double l[n][n], double *x, DATA_TYPE POLYBENCH_1D(y, N, n)) {
  int i, j;
  double total = 0, row;
#pragma scop
  for (i = _PB_N - 1; i >= 0; i--) {
    row = SCALAR_VAL(2.0) * y[i];
    for (j = i + 1; j < min(n, i + 8) && j < N; j += 2) row -= l[i][j] * x[j];
    if (i % 2 == 0 || !(i > 4)) x[i] = row / sqrt(l[i][i]); // even
    else x[i] = row > 0 ? (float)row : -1e-3;
    total += fabs(x[i]);
  }
#pragma endscop
  return total;
}
