void kernel(int n, int m, int a[n], int b[m], int best[n + 1][m + 1]) {
  for (int d = 2; d <= n + m; d++) {
    int first = d - m > 1 ? d - m : 1, last = d - 1 < n ? d - 1 : n;
    for (int i = first; i <= last; i++) {
      int j = d - i;
      if (a[i - 1] == b[j - 1])
        best[i][j] = best[i - 1][j - 1] + 1;
      else
        best[i][j] = max(best[i - 1][j], best[i][j - 1]);
    }
  }
}
