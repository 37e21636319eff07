void kernel(int steps, int n, float u[2][n][n]) {
  for (int tt = 0; tt < steps; tt += 4)
    for (int ii = 0; ii < n + steps; ii += 16)
      for (int jj = 0; jj < n + steps; jj += 16)
        for (int t = tt; t < min(tt + 4, steps); t++) {
          int from = t & 1, to = 1 - from;
          for (int i = max(1, ii - t); i < min(n - 1, ii + 16 - t); i++)
            for (int j = max(1, jj - t); j < min(n - 1, jj + 16 - t); j++)
              u[to][i][j] = 0.25f * (u[from][i - 1][j] + u[from][i + 1][j] + u[from][i][j - 1] + u[from][i][j + 1]);
        }
}
