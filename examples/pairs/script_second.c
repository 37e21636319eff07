void transpose(int n, const float a[n][n], float out[n][n]) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++)
      out[column][row] = a[row][column];
}
