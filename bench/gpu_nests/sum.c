// sizes: n=268435456
// sizes: n=250000001
// options: --reassociate
void kernel(int n, float x[n], float total[1]) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i];
  total[0] = sum;
}
