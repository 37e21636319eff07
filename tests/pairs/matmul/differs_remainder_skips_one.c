void kernel(int n, int m, int p, const float a[n][p], const float b[p][m], float c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float s = c[i][j];
      int k = 0;
      for (; k + 3 < p; k += 4) {
        s += a[i][k] * b[k][j];
        s += a[i][k + 1] * b[k + 1][j];
        s += a[i][k + 2] * b[k + 2][j];
        s += a[i][k + 3] * b[k + 3][j];
      }
      for (k++; k < p; k++)
        s += a[i][k] * b[k][j];
      c[i][j] = s;
    }
}
