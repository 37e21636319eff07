knl = lp.make_kernel(
    ["{[i]: 0 <= i < n}", "{[j]: 0 <= j < count}"],
    """
    for i
        <> count = length[i] % 4
        y[i] = sum(j, w[i, j])
    end
    """,
    [lp.GlobalArg("length", np.int32, shape=lp.auto), lp.GlobalArg("w", np.float32, shape="n, 4"), "..."])
