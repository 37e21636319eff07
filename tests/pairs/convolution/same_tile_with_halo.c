void kernel(int h, int w, float in[h + 2][w + 2], float f[3][3], float out[h][w]) {
  for (int yy = 0; yy < h; yy += 8)
    for (int xx = 0; xx < w; xx += 8) {
      float tile[10][10];
      for (int y = 0; y < 10; y++)
        for (int x = 0; x < 10; x++)
          if (yy + y < h + 2 && xx + x < w + 2)
            tile[y][x] = in[yy + y][xx + x];
      for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++) {
          if (yy + y >= h || xx + x >= w)
            continue;
          float s = 0;
          for (int p = -1; p <= 1; p++)
            for (int q = -1; q <= 1; q++)
              s += f[p + 1][q + 1] * tile[y + 1 + p][x + 1 + q];
          out[yy + y][xx + x] = s;
        }
    }
}
