knl = lp.make_kernel(
    "{ [i]: 0<=i<n }",
    "bins[i % 5] = bins[i % 5] + 2*a[i] {atomic}",
    [lp.GlobalArg("bins", np.float32, shape=lp.auto, for_atomic=True), lp.GlobalArg("a", np.float32, shape=lp.auto), "..."],
    assumptions="n>5")
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
