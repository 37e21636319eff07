void kernel(int n, int m, int p, const float a[n][p], const float b[p][m], float c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int jj = 0; jj < m; jj += 4) {
      float acc[4] = {0};
      for (int k = 0; k < p; k++)
        for (int j = 0; j < 4; j++) {
          if (jj + j >= m)
            break;
          acc[j] += a[i][k] * b[k][jj + j];
        }
      for (int j = 0; j < 4 && jj + j < m; j++)
        c[i][jj + j] += acc[j];
    }
}
