// Try leaving out one of the tests against n.
void product(int n, const float a[n][n], const float b[n][n], float c[n][n]) {
  for (int ii = 0; ii < n; ii += 4)
    for (int kk = 0; kk < n; kk += 4)
      for (int jj = 0; jj < n; jj += 4)
        for (int i = ii; i < ii + 4 && i < n; i++)
          for (int k = kk; k < kk + 4 && k < n; k++)
            for (int j = jj; j < jj + 4 && j < n; j++)
              c[i][j] += a[i][k] * b[k][j];
}
