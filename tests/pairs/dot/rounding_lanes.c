void kernel(int n, const double x[n], const double y[n], double out[1]) {
  double lane[8] = {0.0};
  int whole = n & ~7;
  for (int i = 0; i < whole; i += 8)
    for (int l = 0; l < 8; l++)
      lane[l] += x[i + l] * y[i + l];
  double s = 0;
  for (int l = 0; l < 8; l++)
    s += lane[l];
  for (int i = whole; i < n; i++)
    s += x[i] * y[i];
  out[0] = s;
}
