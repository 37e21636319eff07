void kernel(int h, int w, float in[h + 2][w + 2], float f[3][3], float out[h][w]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float s = 0;
      for (int p = 0; p < 3; p++)
        for (int q = 0; q < 3; q++)
          s += f[p][q] * in[y + p][x + q];
      out[y][x] = s;
    }
}
