void kernel(int n, const double x[n], const double y[n], double out[1]) {
  double s = 0;
  for (int i = 0; i < n; i++)
    s += x[i] * y[i];
  out[0] = s;
}
