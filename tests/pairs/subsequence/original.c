void kernel(int n, int m, int a[n], int b[m], int best[n + 1][m + 1]) {
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++)
      if (a[i - 1] == b[j - 1])
        best[i][j] = best[i - 1][j - 1] + 1;
      else
        best[i][j] = max(best[i - 1][j], best[i][j - 1]);
}
