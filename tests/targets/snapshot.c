// Division by a positive number that rounds down, as Python's does.
static int floor_div_positive_i32(int a, int b) { return a / b - (a % b < 0); }

static const float weight[3] = {0.25f, 0.5f, 0.25f};

// One thread's share of the work-groups.
static void blur_share(const float *restrict x, float *restrict smooth, int n) {
  float x_fetch[18] = {0};
  float acc_k[16] = {0};

#ifdef _OPENMP
#pragma omp for schedule(dynamic, (n + 15) / 16 > 256 ? (n + 15) / 16 / 256 : 1) nowait
#endif
  for (int gid0 = 0; gid0 < (n + 15) / 16; ++gid0) {
    for (int lid0 = 0; lid0 < 16; ++lid0) {
      for (int x_dim_0_outer = 0; x_dim_0_outer < 2; ++x_dim_0_outer) {
        if (16 * gid0 + 16 * x_dim_0_outer + lid0 <= n + 1 && 16 * x_dim_0_outer + lid0 < 18) {
          x_fetch[16 * x_dim_0_outer + lid0] = x[16 * gid0 + 16 * x_dim_0_outer + lid0];
        }
      }
      acc_k[lid0] = 0.0f;
    }
    // Barrier: every work-item has come this far.
    for (int lid0 = 0; lid0 < 16; ++lid0) {
      if (16 * gid0 + lid0 < n) {
        for (int k = 0; k < 3; ++k) {
          acc_k[lid0] += weight[k] * x_fetch[k + lid0];
        }
        smooth[16 * gid0 + lid0] = acc_k[lid0];
      }
    }
  }
}

void blur(const float *restrict x, float *restrict smooth, int n) {
#ifdef _OPENMP
#pragma omp parallel if ((n + 15) / 16 > 1)
#endif
  blur_share(x, smooth, n);
}

// One thread's share of the work-groups.
static void blur_0_share(float *restrict out, const float *restrict smooth, int shift, int n) {
#ifdef _OPENMP
#pragma omp for schedule(static) nowait
#endif
  for (int gid0 = 0; gid0 < (n + 15) / 16; ++gid0) {
    for (int lid0 = 0; lid0 < 16; ++lid0) {
      if (16 * gid0 + lid0 < n) {
        out[16 * gid0 + lid0] = 16 * gid0 + lid0 > 0 ? smooth[16 * gid0 + lid0 - 1]
            : (float)floor_div_positive_i32((int)((unsigned)shift - 7u), 2);
      }
    }
  }
}

void blur_0(float *restrict out, const float *restrict smooth, int shift, int n) {
#ifdef _OPENMP
#pragma omp parallel if ((n + 15) / 16 > 1)
#endif
  blur_0_share(out, smooth, shift, n);
}

// Runs the whole kernel.
void run_blur(const float *restrict x, float *restrict out, float *restrict smooth, int shift,
    int n) {
  blur(x, smooth, n);
  blur_0(out, smooth, shift, n);
}
