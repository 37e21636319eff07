# Each ilp lane has a loop of its own length: y[r] = a[start[r]:start[r + 1]].sum().
knl = lp.make_kernel(["{[r]: 0 <= r < n}", "{[j]: low <= j < high}"], """
    for r
        <> low = start[r]
        <> high = start[r + 1]
        y[r] = sum(j, a[j])
    end
    """, [lp.GlobalArg("a", np.int32, shape="count"), lp.GlobalArg("start", np.int32, shape="n + 1"), ...])
knl = lp.split_iname(knl, "r", 2, outer_tag="g.0", inner_tag="ilp")
