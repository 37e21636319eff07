void kernel(int n, int mode, float limit, float x[n], float y[n], float z[n]) {
  for (int i = 0; i < n; i++) {
    if (mode > 0)
      y[i] = x[i] * 2.0f;
    else
      y[i] = x[i] - limit;
    if (y[i] > limit)
      z[i] = limit;
    else
      z[i] = y[i];
  }
}
