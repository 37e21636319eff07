void kernel(int n, int x[n], int sums[n]) {
  int total = 0;
  for (int i = 0; i < n; i++) {
    total += x[i];
    sums[i] = total;
  }
}
