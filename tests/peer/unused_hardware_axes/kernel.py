knl = lp.make_kernel("{[i, j]: 0<=i<4 and 0<=j<4}", """
    <> base = x[i] {id=once}
    y[i, j] = base + j
    """)
knl = lp.tag_inames(knl, "i:g.0, j:l.0")
knl = lp.add_inames_for_unused_hw_axes(knl, "id:once")
