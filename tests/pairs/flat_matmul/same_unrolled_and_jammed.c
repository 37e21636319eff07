#define AT(x, i, j) x[(i) * n + (j)]

void kernel(int n, const double *restrict a, const double *restrict b, double *restrict c) {
  int whole = n / 4 * 4;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < whole; j += 4) {
      double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
      for (int k = 0; k < n; k++) {
        double x = AT(a, i, k);
        s0 += x * AT(b, k, j);
        s1 += x * AT(b, k, j + 1);
        s2 += x * AT(b, k, j + 2);
        s3 += x * AT(b, k, j + 3);
      }
      AT(c, i, j) = s0;
      AT(c, i, j + 1) = s1;
      AT(c, i, j + 2) = s2;
      AT(c, i, j + 3) = s3;
    }
    for (int j = whole; j < n; j++) {
      double s = 0;
      for (int k = 0; k < n; k++)
        s += AT(a, i, k) * AT(b, k, j);
      AT(c, i, j) = s;
    }
  }
}
