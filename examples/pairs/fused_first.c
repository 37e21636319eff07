// Fused too early
// In one loop, a value is read before it is made.
void slopes(int n, const float level[n + 1], float height[n + 1], float slope[n]) {
  for (int i = 0; i <= n; i++)
    height[i] = 2 * level[i];
  for (int i = 0; i < n; i++)
    slope[i] = height[i + 1] - height[i];
}
