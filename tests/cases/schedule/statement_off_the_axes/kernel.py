# A statement in no parallel loop runs once if it writes an argument, and everywhere if it writes a private value.
knl = lp.make_kernel("{[i]: 0 <= i < n}", """
    <> first = a[0]
    calls[0] = calls[0] + 1
    y[i] = a[i] - first
    """, assumptions="n >= 1")
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
