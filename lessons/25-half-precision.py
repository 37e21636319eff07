# Lesson: Half precision and its error
# Store in 16 bits, compute in 32, and mind every rounding.
#
# Half the bytes means twice the values through the same memory. The price is precision
# or range:
#
#                 sign exponent fraction   digits  largest
#     float32     s    eeeeeeee 23 bits    7       3e38
#     float16     s    eeeee    10 bits    3       65504
#     bfloat16    s    eeeeeeee  7 bits    2       3e38
#
# In `float16`, 2048 + 1 is 2048, so a long sum stalls. That is why 16-bit types are for
# storage only. Arithmetic is done in `float32`, and each store of a result rounds it.
#
# This kernel finds the energy in a window of a `float16` signal. Each square is used 16
# times, so it is tempting to keep the squares in local memory:
#
#     knl = lp.precompute(knl, "square", "i_inner, k", default_tag="l.auto")
#
# They take 4 bytes each. With `dtype=np.float16` they take 2, but the square of an 11-bit
# number has 22 bits, and that of 256 does not fit at all. Try it, and read the witness.
#
# A copy of what is 16 bits already loses nothing.
#
# Challenge: Load `signal` about once, within 300 bytes of local memory,
# and keep every bit of the result. Compare the bytes of each attempt in the Memory picture.
# Goal: loads signal 1
# Goal: local-memory 300
# Goal: group 128
# Goal: per-group i
# Goal: coalesced signal
# Hint: Stage the samples, and square them again at each use. Arithmetic is cheap.
# Seal: 88280bc2

knl = lp.make_kernel(
    "{[i, k]: 0 <= i < n and 0 <= k < 16}",
    """
    square(t) := float32(signal[t])**2
    energy[i] = sum(k, square(i + k))
    """,
    [lp.GlobalArg("signal", np.float16, shape="n + 15"),
     lp.GlobalArg("energy", np.float32, shape="n"), ...],
    assumptions="n >= 1",
    name="energy")
knl = lp.split_iname(knl, "i", 128, outer_tag="g.0", inner_tag="l.0")

# Your steps go below this line.
