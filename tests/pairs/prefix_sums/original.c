void kernel(int n, int x[n], int sums[n]) {
  for (int i = 0; i < n; i++)
    sums[i] = i == 0 ? x[0] : sums[i - 1] + x[i];
}
