#define KC 32
#define NC 16

void kernel(int n, int m, int p, const float a[n][p], const float b[p][m], float c[n][m]) {
  float packed[KC * NC];
  for (int kk = 0; kk < p; kk += KC)
    for (int jj = 0; jj < m; jj += NC) {
      int kc = p - kk < KC ? p - kk : KC;
      int nc = m - jj < NC ? m - jj : NC;
      for (int k = 0; k < kc; k++)
        for (int j = 0; j < nc; j++)
          packed[j * KC + k] = b[kk + k][jj + j];
      for (int i = 0; i < n; i++)
        for (int j = 0; j < nc; j++)
          for (int k = 0; k < kc; k++)
            c[i][jj + j] += a[i][kk + k] * packed[j * KC + k];
    }
}
