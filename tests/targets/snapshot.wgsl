// Division by a positive number that rounds down, as Python's does.
fn floor_div_positive_i32(a: i32, b: i32) -> i32 { return select(a / b, ~(~a / b), a < 0); }

const weight = array<f32, 3>(0.25f, 0.5f, 0.25f);

struct Args {
  n: i32,
}

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> smooth_: array<f32>;
@group(0) @binding(2) var<uniform> args: Args;
var<workgroup> x_fetch: array<f32, 18>;

// Runs as (n + 15) / 16 workgroups of 16 invocations.
@compute @workgroup_size(16)
fn blur(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_id) local_id: vec3u) {
  let gid0 = i32(group_id.x);
  let lid0 = i32(local_id.x);
  let n = args.n;

  for (var x_dim_0_outer = 0; x_dim_0_outer < 2; x_dim_0_outer++) {
    if (16 * gid0 + 16 * x_dim_0_outer + lid0 <= n + 1 && 16 * x_dim_0_outer + lid0 < 18) {
      x_fetch[16 * x_dim_0_outer + lid0] = x[16 * gid0 + 16 * x_dim_0_outer + lid0];
    }
  }
  var acc_k = 0.0f;
  workgroupBarrier();
  if (16 * gid0 + lid0 < n) {
    for (var k = 0; k < 3; k++) {
      acc_k += weight[k] * x_fetch[k + lid0];
    }
    smooth_[16 * gid0 + lid0] = acc_k;
  }
}

struct Args_2 {
  shift: i32,
  n: i32,
}

@group(0) @binding(0) var<storage, read_write> out: array<f32>;
@group(0) @binding(1) var<storage, read> smooth_2: array<f32>;
@group(0) @binding(2) var<uniform> args_2: Args_2;

// Runs as (n + 15) / 16 workgroups of 16 invocations.
@compute @workgroup_size(16)
fn blur_0(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_id) local_id: vec3u) {
  let gid0 = i32(group_id.x);
  let lid0 = i32(local_id.x);
  let shift = args_2.shift;
  let n = args_2.n;

  if (16 * gid0 + lid0 < n) {
    if (16 * gid0 + lid0 > 0) {
      out[16 * gid0 + lid0] = smooth_2[16 * gid0 + lid0 - 1];
    } else {
      out[16 * gid0 + lid0] = f32(floor_div_positive_i32(shift - 7, 2));
    }
  }
}

// The host launches these in order:
//   blur(x, smooth_, n);
//   blur_0(out, smooth_, shift, n);
