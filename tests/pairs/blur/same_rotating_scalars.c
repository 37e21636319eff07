void kernel(int h, int w, int in[h + 2][w + 2], int out[h][w]) {
  for (int x = 0; x < w; x++) {
    int top = (in[0][x] + in[0][x + 1] + in[0][x + 2]) / 3;
    int middle = (in[1][x] + in[1][x + 1] + in[1][x + 2]) / 3;
    for (int y = 0; y < h; y++) {
      int bottom = (in[y + 2][x] + in[y + 2][x + 1] + in[y + 2][x + 2]) / 3;
      out[y][x] = (top + middle + bottom) / 3;
      top = middle;
      middle = bottom;
    }
  }
}
