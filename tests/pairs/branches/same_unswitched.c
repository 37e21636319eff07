void kernel(int n, int mode, float limit, float x[n], float y[n], float z[n]) {
  if (mode > 0) {
    for (int i = 0; i < n; i++)
      y[i] = x[i] * 2.0f;
  } else {
    for (int i = 0; i < n; i++)
      y[i] = x[i] - limit;
  }
  for (int i = 0; i < n; i++)
    z[i] = y[i] > limit ? limit : y[i];
}
