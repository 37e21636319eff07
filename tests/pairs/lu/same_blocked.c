void kernel(int n, double a[n][n]) {
  int nb = 16;
  for (int kk = 0; kk < n; kk += nb) {
    int end = kk + nb < n ? kk + nb : n;
    for (int k = kk; k < end; k++)
      for (int i = k + 1; i < n; i++) {
        a[i][k] /= a[k][k];
        for (int j = k + 1; j < end; j++)
          a[i][j] -= a[i][k] * a[k][j];
      }
    for (int k = kk; k < end; k++)
      for (int i = k + 1; i < end; i++)
        for (int j = end; j < n; j++)
          a[i][j] -= a[i][k] * a[k][j];
    for (int i = end; i < n; i++)
      for (int k = kk; k < end; k++)
        for (int j = end; j < n; j++)
          a[i][j] -= a[i][k] * a[k][j];
  }
}
