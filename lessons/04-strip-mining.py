# Lesson: Strip-mining and unrolling
# Cut one loop into two, so that each part can be treated in its own way.
#
# **Strip-mining** cuts a loop into strips of equal length. An outer loop counts the
# strips, and an inner loop runs through one:
#
#     knl = lp.split_iname(knl, "x", 16)
#
# This replaces `x` by `x_outer` and `x_inner`, with `x = 16*x_outer + x_inner`. The
# order of the iterations stays as it was, so it is always legal, and by itself gains
# nothing. But the inner loop now has a known, small length, and most of what follows in
# this course needs such a loop.
#
# The tag `unr` **unrolls** a loop: its body is written out once for each iteration,
# with no counting or jumping in between. You can tag a loop as you make it, with
# `inner_tag="unr"` or `outer_tag=…`.
#
# If the length does not divide `n`, the last strip is short, and the code guards
# against running over the end. With `slabs=(0, 1)` that strip is **peeled** off into
# code of its own, and the others need no guards.
#
# Challenge: Unroll the loop 4 times. Count the `if`s in the generated code, then add
# `slabs=(0, 1)` to your split and see where they go.
# Goal: unrolled 4
# Hint: A loop of length `n` cannot be written out. Split it by 4, and unroll the part
# whose length is 4.
# Seal: f9561ef0

knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    "y[i] = alpha * x[i] + y[i]",
    name="saxpy")
knl = lp.add_dtypes(knl, {"alpha, x, y": np.float32})

# Your steps go below this line.
