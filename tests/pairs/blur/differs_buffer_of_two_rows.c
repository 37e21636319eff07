void kernel(int h, int w, int in[h + 2][w + 2], int out[h][w]) {
  int rows[2][w];
  for (int y = 0; y < h + 2; y++) {
    for (int x = 0; x < w; x++)
      rows[y & 1][x] = (in[y][x] + in[y][x + 1] + in[y][x + 2]) / 3;
    if (y >= 2)
      for (int x = 0; x < w; x++)
        out[y - 2][x] = (rows[(y - 2) & 1][x] + rows[(y - 1) & 1][x] + rows[y & 1][x]) / 3;
  }
}
