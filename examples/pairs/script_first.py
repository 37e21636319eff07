# A script against C
# A transposition for a GPU, and the plain loops that it stands for.
knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    "out[i, j] = a[j, i]",
    [lp.GlobalArg("a, out", np.float32, shape="n, n"), ...])
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "a", "i_inner, j_inner", default_tag="l.auto")
