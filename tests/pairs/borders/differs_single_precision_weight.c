void kernel(int n, float x[n], float y[n]) {
  for (int i = 0; i < n; i++)
    y[i] = 0.3f * x[max(i - 1, 0)] + x[min(i + 1, n - 1)];
}
