// Division by a positive number that rounds down, as Python's does.
__device__ int floor_div_positive_i32(int a, int b) { return a / b - (a % b < 0); }

__device__ const float weight[3] = {0.25f, 0.5f, 0.25f};

// Runs as (n + 15) / 16 blocks of 16 threads.
extern "C" __global__ __launch_bounds__(16)
void blur(const float *__restrict__ x, float *__restrict__ smooth, int n) {
  const int gid0 = blockIdx.x;
  const int lid0 = threadIdx.x;
  __shared__ float x_fetch[18];

  for (int x_dim_0_outer = 0; x_dim_0_outer < 2; ++x_dim_0_outer) {
    if (16 * gid0 + 16 * x_dim_0_outer + lid0 <= n + 1 && 16 * x_dim_0_outer + lid0 < 18) {
      x_fetch[16 * x_dim_0_outer + lid0] = x[16 * gid0 + 16 * x_dim_0_outer + lid0];
    }
  }
  float acc_k = 0.0f;
  __syncthreads();
  if (16 * gid0 + lid0 < n) {
    for (int k = 0; k < 3; ++k) {
      acc_k += weight[k] * x_fetch[k + lid0];
    }
    smooth[16 * gid0 + lid0] = acc_k;
  }
}

// Runs as (n + 15) / 16 blocks of 16 threads.
extern "C" __global__ __launch_bounds__(16)
void blur_0(float *__restrict__ out, const float *__restrict__ smooth, int shift, int n) {
  const int gid0 = blockIdx.x;
  const int lid0 = threadIdx.x;

  if (16 * gid0 + lid0 < n) {
    out[16 * gid0 + lid0] = 16 * gid0 + lid0 > 0 ? smooth[16 * gid0 + lid0 - 1]
        : (float)floor_div_positive_i32((int)((unsigned)shift - 7u), 2);
  }
}

// The host launches these in order:
//   blur(x, smooth, n);
//   blur_0(out, smooth, shift, n);
