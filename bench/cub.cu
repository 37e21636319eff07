// Prints the median seconds of CUB's sum and inclusive scan of argv[1] floats.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <vector>

static void check(cudaError_t status) {
  if (status != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
  }
}

// `job` takes CUB's scratch memory, and only reports its size when given none.
template <typename Job> static float median_seconds(Job job) {
  const int batches = 17, warm_up = 2, repeats = 20;
  void *scratch = nullptr;
  size_t bytes = 0;
  check(job(scratch, bytes));
  check(cudaMalloc(&scratch, bytes));
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> milliseconds(batches);
  for (float &batch : milliseconds) {
    check(cudaEventRecord(start));
    for (int run = 0; run < repeats; ++run) check(job(scratch, bytes));
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&batch, start, end));
  }
  std::sort(milliseconds.begin() + warm_up, milliseconds.end());
  return milliseconds[(warm_up + batches) / 2] / repeats / 1e3f;
}

int main(int, char **argv) {
  const int count = atoi(argv[1]);
  std::vector<float> host(count);
  for (float &value : host) value = (float)drand48();
  float *x, *y;
  check(cudaMalloc(&x, count * sizeof(float)));
  check(cudaMalloc(&y, count * sizeof(float)));
  check(cudaMemcpy(x, host.data(), count * sizeof(float), cudaMemcpyHostToDevice));
  const float sum = median_seconds([&](void *s, size_t &b) { return cub::DeviceReduce::Sum(s, b, x, y, count); });
  const float scan = median_seconds([&](void *s, size_t &b) { return cub::DeviceScan::InclusiveSum(s, b, x, y, count); });
  printf("%g %g\n", sum, scan);
}
