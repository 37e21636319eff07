// A lost remainder
// The unrolled loop passes every test whose size is even.
void energy(int n, const float x[n], float total[1]) {
  for (int i = 0; i < n; i++)
    total[0] += x[i] * x[i];
}
