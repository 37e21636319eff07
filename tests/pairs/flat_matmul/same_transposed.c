void kernel(int n, const double *restrict a, const double *restrict b, double *restrict c) {
  double bt[n * n];
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++)
      bt[j * n + k] = b[k * n + j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * bt[j * n + k];
      c[i * n + j] = sum;
    }
}
