# Lesson: A fast matrix product on a CPU
# Climb from three plain loops to a block of vector registers.
#
# The plain product does two loads for each multiplication, walks down a column of `b`,
# and makes each addition wait for the one before. Three rungs mend that.
#
# **1. Vectorise.** Neighbouring values of `j` use neighbouring elements of `b` and the
# same element of `a`. Make 8 of them the lanes of a vector.
#
# **2. Keep a block in registers.** The tag `ilp` interleaves the iterations of a loop:
# it moves inside the sum and is unrolled, and each iteration gets an accumulator of its
# own. This is also called **unroll-and-jam**. With 4 rows at once, each vector of `b`
# is loaded once and used 4 times, and the 4 additions need not wait for each other.
#
# **3. Pack.** A block still takes 8 elements from each row of `b`, and those rows lie
# far apart. Copy that strip of `b` into a contiguous array, once, and let all the
# blocks of `i` use it. For that, `j_outer` must be the outermost loop.
#
#     knl = lp.add_prefetch(knl, "x", ["p", "q"])
#
# The copy holds all that the loops in the list read of `x`.
#
# Challenge: Climb all three rungs. Then open the Timing tab, choose the CPU, set `n` to
# 1024 and press **Time every step**. How many times as fast is the last as the first?
# Goal: tag vec 8
# Goal: accumulators 32
# Goal: register-reuse b 4
# Goal: contiguous b 256
# Goal: reuse b 64
# Goal: same-layout
# Hint: Split `j` by 8 with `inner_tag="vec"`, and `i` by 4 with `inner_tag="ilp"`.
# Hint: Order the loops `j_outer, i_outer, k`. The strip of `b` is what `k` and
# `j_inner` read.
# Seal: e1450cda

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < n}",
    "c[i, j] = sum(k, a[i, k] * b[k, j])",
    [lp.GlobalArg("a, b, c", np.float32, shape="n, n"), ...],
    assumptions="n >= 8 and n mod 8 = 0",
    name="matmul")

# Your steps go below this line.
