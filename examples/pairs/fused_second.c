// To mend it, work out slope[i - 1] where i > 0.
void slopes(int n, const float level[n + 1], float height[n + 1], float slope[n]) {
  for (int i = 0; i <= n; i++) {
    height[i] = 2 * level[i];
    if (i < n)
      slope[i] = height[i + 1] - height[i];
  }
}
