void kernel(int n, const double *restrict a, const double *restrict b, double *restrict c) {
  for (size_t i = 0; i < n; i++) {
    const size_t row = i * n;
    double *out = c + row;
    for (size_t j = 0; j < n; j++)
      out[j] = 0;
    for (size_t k = 0; k < n; k++) {
      const double *in = &b[k * n];
      for (size_t j = 0; j < n; j++)
        out[j] += a[row + k] * in[j];
    }
  }
}
