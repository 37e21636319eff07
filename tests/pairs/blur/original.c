void kernel(int h, int w, int in[h + 2][w + 2], int out[h][w]) {
  int across[h + 2][w];
  for (int y = 0; y < h + 2; y++)
    for (int x = 0; x < w; x++)
      across[y][x] = (in[y][x] + in[y][x + 1] + in[y][x + 2]) / 3;
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y][x] = (across[y][x] + across[y + 1][x] + across[y + 2][x]) / 3;
}
