void kernel(int n, int m, int p, const float a[n][p], const float b[p][m], float c[n][m]) {
  int i, j, k;
  for (i = 0; i + 1 < n; i += 2) {
    for (j = 0; j + 1 < m; j += 2) {
      float c00 = c[i][j], c01 = c[i][j + 1], c10 = c[i + 1][j], c11 = c[i + 1][j + 1];
      for (k = 0; k < p; k++) {
        float a0 = a[i][k], a1 = a[i + 1][k], b0 = b[k][j], b1 = b[k][j + 1];
        c00 += a0 * b0;
        c01 += a0 * b1;
        c10 += a1 * b0;
        c11 += a1 * b1;
      }
      c[i][j] = c00;
      c[i][j + 1] = c01;
      c[i + 1][j] = c10;
      c[i + 1][j + 1] = c11;
    }
    for (; j < m; j++)
      for (k = 0; k < p; k++) {
        c[i][j] += a[i][k] * b[k][j];
        c[i + 1][j] += a[i + 1][k] * b[k][j];
      }
  }
  for (; i < n; i++)
    for (j = 0; j < m; j++)
      for (k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
