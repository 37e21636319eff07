void kernel(int n, int m, int p, const float a[n][p], const float b[p][m], float c[n][m]) {
  const int tile = 32;
  for (int ii = 0; ii < n; ii += tile) {
    int i_end = ii + tile < n ? ii + tile : n;
    for (int kk = 0; kk < p; kk += tile) {
      int k_end = kk + tile;
      if (k_end > p)
        k_end = p;
      for (int jj = 0; jj < m; jj += tile) {
        const int j_end = (jj + tile > m) ? m : jj + tile;
        for (int i = ii; i < i_end; i++)
          for (int k = kk; k < k_end; k++) {
            const float factor = a[i][k];
            for (int j = jj; j < j_end; j++)
              c[i][j] += factor * b[k][j];
          }
      }
    }
  }
}
