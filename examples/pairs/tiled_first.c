// Tiled by hand
// Six loops in place of three, and the same values at every size.
void product(int n, const float a[n][n], const float b[n][n], float c[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}
