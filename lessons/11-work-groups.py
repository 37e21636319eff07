# Lesson: Work-groups
# Spread a loop over the thousands of threads of a GPU.
#
# A GPU runs many copies of one program at once. Each copy is a **work-item** (in CUDA,
# a thread). Work-items come in **work-groups** (in CUDA, blocks) of a fixed size,
# commonly 64 to 256. The members of a group can share memory and wait for each other.
# Different groups can do neither.
#
# Two families of tags put loops on this hardware:
#
# - `g.0`, `g.1` and `g.2` give each iteration to another work-group.
# - `l.0`, `l.1` and `l.2` give each iteration to another work-item of the group. Such a
#   loop must have a fixed length.
#
# So the usual recipe is to strip-mine a parallel loop, and tag both parts:
#
#     knl = lp.split_iname(knl, "x", 128, outer_tag="g.0", inner_tag="l.0")
#
# Both loops vanish from the code, and each work-item asks for its position instead.
# With only a `g.0` loop, each group has one work-item and most of the GPU is idle.
#
# Challenge: Give each element of `y` a work-item, in groups of 64. Compare the OpenCL,
# WGSL and CUDA. What is the `if` for?
# Goal: group 64
# Goal: per-group i 64
# Hint: `k` runs within one element's sum. The loop over the elements is `i`.
# Seal: 9e4c49e9

knl = lp.make_kernel(
    "{[i, k]: 0 <= i < n and 0 <= k < 5}",
    "y[i] = sum(k, weight[k] * x[i + k])",
    name="blur")
knl = lp.add_dtypes(knl, {"weight, x": np.float32})

# Your steps go below this line.
