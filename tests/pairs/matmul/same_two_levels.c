#define MIN(a, b) ((a) < (b) ? (a) : (b))

void kernel(int n, int m, int p, const float a[n][p], const float b[p][m], float c[n][m]) {
  for (int i2 = 0; i2 < n; i2 += 64)
    for (int j2 = 0; j2 < m; j2 += 64)
      for (int k2 = 0; k2 < p; k2 += 64)
        for (int i1 = i2; i1 < MIN(i2 + 64, n); i1 += 8)
          for (int j1 = j2; j1 < MIN(j2 + 64, m); j1 += 8)
            for (int k1 = k2; k1 < MIN(k2 + 64, p); k1 += 8)
              for (int i = i1; i < MIN(i1 + 8, n); i++)
                for (int j = j1; j < MIN(j1 + 8, m); j++)
                  for (int k = k1; k < MIN(k1 + 8, p); k++)
                    c[i][j] += a[i][k] * b[k][j];
}
