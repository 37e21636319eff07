for (int i = 0; i < n; i++)
  for (int j = 0; j < n; ++j) {
    c[i][j] = 0.0f;
    for (int k = 0; k <= n - 1; k += 1) c[i][j] += a[i][k] * b[k][j];
  }
