void kernel(int steps, int n, double u[n][n][n]) {
  for (int tt = 0; tt < steps; tt += 4)
    for (int ii = 0; ii < n + steps; ii += 8)
      for (int jj = 0; jj < n + steps; jj += 8)
        for (int kk = 0; kk < n + steps; kk += 8)
          for (int t = tt; t < min(tt + 4, steps); t++)
            for (int i = max(1, ii - t); i < min(n - 1, ii + 8 - t); i++)
              for (int j = max(1, jj - t); j < min(n - 1, jj + 8 - t); j++)
                for (int k = max(1, kk - t); k < min(n - 1, kk + 8 - t); k++)
                  u[i][j][k] = 0.125 * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1]);
}
