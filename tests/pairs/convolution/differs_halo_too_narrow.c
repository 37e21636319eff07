void kernel(int h, int w, float in[h + 2][w + 2], float f[3][3], float out[h][w]) {
  for (int xx = 0; xx < w; xx += 8)
    for (int y = 0; y < h; y++) {
      float tile[3][10] = {{0}};
      for (int p = 0; p < 3; p++)
        for (int x = 0; x < 9 && xx + x < w + 2; x++)
          tile[p][x] = in[y + p][xx + x];
      for (int x = 0; x < 8 && xx + x < w; x++) {
        float s = 0;
        for (int p = 0; p < 3; p++)
          for (int q = 0; q < 3; q++)
            s += f[p][q] * tile[p][x + q];
        out[y][xx + x] = s;
      }
    }
}
