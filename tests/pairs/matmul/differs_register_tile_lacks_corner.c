void kernel(int n, int m, int p, const float a[n][p], const float b[p][m], float c[n][m]) {
  int i, j, k;
  for (i = 0; i + 1 < n; i += 2) {
    for (j = 0; j + 1 < m; j += 2)
      for (k = 0; k < p; k++) {
        c[i][j] += a[i][k] * b[k][j];
        c[i][j + 1] += a[i][k] * b[k][j + 1];
        c[i + 1][j] += a[i + 1][k] * b[k][j];
        c[i + 1][j + 1] += a[i + 1][k] * b[k][j + 1];
      }
    for (; j < m; j++)
      for (k = 0; k < p; k++) {
        c[i][j] += a[i][k] * b[k][j];
        c[i + 1][j] += a[i + 1][k] * b[k][j];
      }
  }
  for (; i < n; i++)
    for (j = 0; j < m - m % 2; j++)
      for (k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
