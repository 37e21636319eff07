#define MIN(a, b) ((a) < (b) ? (a) : (b))

void kernel(int n, int m, int p, const float a[n][p], const float b[p][m], float c[n][m]) {
  for (int k2 = 0; k2 < p; k2 += 20)
    for (int i = 0; i < n; i++)
      for (int k1 = k2; k1 < MIN(k2 + 20, p); k1 += 8)
        for (int j = 0; j < m; j++)
          for (int k = k1; k < MIN(k1 + 8, p); k++)
            c[i][j] += a[i][k] * b[k][j];
}
