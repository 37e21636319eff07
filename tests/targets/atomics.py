# Atomic updates with and without an instruction of their own.
knl = lp.make_kernel(
    "{[i]: 0 <= i < 50}",
    """
    count[i % 3] = count[i % 3] + 2 {atomic}
    least[i % 3] = min(least[i % 3], -i) {atomic}
    scaled[i % 3] = scaled[i % 3] * 3 {atomic}
    total[i % 3] = total[i % 3] + (x[i] if i > 2 else 1) {atomic}
    peak[i % 3] = max(peak[i % 3], x[i]) {atomic}
    """,
    [
        lp.GlobalArg("count, least, scaled", np.int32, shape=3, for_atomic=True),
        lp.GlobalArg("total, peak", np.float32, shape=3, for_atomic=True),
        lp.GlobalArg("x", np.float32, shape=50),
    ],
)
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.0")
