void kernel(int n, const double x[n], const double y[n], double out[1]) {
  double s = 0;
  for (int i = 0; i + 3 < n; i += 4)
    s += x[i] * y[i] + x[i + 1] * y[i + 1] + x[i + 2] * y[i + 2] + x[i + 3] * y[i + 3];
  for (int i = (n - 1) / 4 * 4; i < n; i++)
    s += x[i] * y[i];
  out[0] = s;
}
