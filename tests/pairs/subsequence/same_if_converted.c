void kernel(int n, int m, int a[n], int b[m], int best[n + 1][m + 1]) {
  for (int i = 1; i <= n; i++) {
    int letter = a[i - 1];
    for (int j = 1; j <= m; j++) {
      int up = best[i - 1][j], left = best[i][j - 1];
      best[i][j] = letter == b[j - 1] ? best[i - 1][j - 1] + 1 : up > left ? up : left;
    }
  }
}
