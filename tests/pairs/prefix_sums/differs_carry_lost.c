void kernel(int n, int x[n], int sums[n]) {
  for (int ii = 0; ii < n; ii += 128) {
    int total = 0;
    for (int i = ii; i < min(ii + 128, n); i++) {
      total += x[i];
      sums[i] = total;
    }
  }
}
