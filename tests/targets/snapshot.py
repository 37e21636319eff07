# Two launches, with a guard, local memory, a table, a lazy conditional and a helper function.
knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j < n and 0 <= k < 3}",
    """
    smooth[i] = sum(k, weight[k] * x[i + k]) {id=first}
    ... gbarrier {id=wait, dep=first}
    out[j] = smooth[j - 1] if j > 0 else (shift - 7) // 2 {dep=wait}
    """,
    [
        lp.TemporaryVariable("weight", initializer=np.array([0.25, 0.5, 0.25], np.float32), read_only=True,
                             address_space=lp.AddressSpace.GLOBAL),
        lp.GlobalArg("x", np.float32, shape="n + 2"),
        lp.ValueArg("shift", np.int32),
        ...,
    ],
    name="blur",
)
knl = lp.split_iname(knl, "i", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "x", "i_inner, k", default_tag="l.auto", fetch_outer_inames="i_outer")
