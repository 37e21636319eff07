// To mend it, add the last term where n is odd.
void energy(int n, const float x[n], float total[1]) {
  for (int i = 0; i + 1 < n; i += 2) {
    total[0] += x[i] * x[i];
    total[0] += x[i + 1] * x[i + 1];
  }
}
