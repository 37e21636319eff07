void kernel(int n, float x[n], float y[n]) {
  for (int i = 0; i < n; i++) {
    int left = i > 0 ? i - 1 : 0;
    int right = i < n - 1 ? i + 1 : n - 1;
    y[i] = 0.3 * x[left] + x[right];
  }
}
