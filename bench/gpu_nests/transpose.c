// sizes: n=16384
// sizes: n=16001
void kernel(int n, float a[n][n], float b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      b[j][i] = a[i][j];
}
