// Division by a positive number that rounds down, as Python's does.
int floor_div_positive_i32(int a, int b) { return a / b - (a % b < 0); }

__constant float weight[3] = {0.25f, 0.5f, 0.25f};

// Runs as (n + 15) / 16 work-groups of 16 work-items.
__kernel __attribute__((reqd_work_group_size(16, 1, 1)))
void blur(__global const float *restrict x, __global float *restrict smooth, int n) {
  const int gid0 = get_group_id(0);
  const int lid0 = get_local_id(0);
  __local float x_fetch[18] __attribute__((aligned(16)));

  for (int x_dim_0_outer = 0; x_dim_0_outer < 2; ++x_dim_0_outer) {
    if (16 * gid0 + 16 * x_dim_0_outer + lid0 <= n + 1 && 16 * x_dim_0_outer + lid0 < 18) {
      x_fetch[16 * x_dim_0_outer + lid0] = x[16 * gid0 + 16 * x_dim_0_outer + lid0];
    }
  }
  float acc_k = 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (16 * gid0 + lid0 < n) {
    for (int k = 0; k < 3; ++k) {
      acc_k += weight[k] * x_fetch[k + lid0];
    }
    smooth[16 * gid0 + lid0] = acc_k;
  }
}

// Runs as (n + 15) / 16 work-groups of 16 work-items.
__kernel __attribute__((reqd_work_group_size(16, 1, 1)))
void blur_0(__global float *restrict out, __global const float *restrict smooth, int shift, int n) {
  const int gid0 = get_group_id(0);
  const int lid0 = get_local_id(0);

  if (16 * gid0 + lid0 < n) {
    out[16 * gid0 + lid0] = 16 * gid0 + lid0 > 0 ? smooth[16 * gid0 + lid0 - 1]
        : (float)floor_div_positive_i32((int)((uint)shift - 7u), 2);
  }
}

// The host launches these in order:
//   blur(x, smooth, n);
//   blur_0(out, smooth, shift, n);
