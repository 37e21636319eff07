void kernel(int n, const double x[n], const double y[n], double out[1]) {
  double s = 0;
  int i = 0;
  while (i + 1 < n) {
    s += x[i] * y[i];
    s += x[i + 1] * y[i + 1];
    i += 2;
  }
  while (i < n) {
    s += x[i] * y[i];
    i++;
  }
  out[0] = s;
}
