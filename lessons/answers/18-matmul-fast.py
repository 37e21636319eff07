# Right
knl = spread(knl, "i", axis=1, items=8, lanes="ilp")
knl = spread(knl, "j", axis=0, items=16, lanes="vec")
knl = stage(knl, "a", "i")
knl = stage(knl, "b", "j")
knl = lp.tag_array_axes(knl, "a_fetch", "stride:1, stride:132")
knl = ls.double_buffer(knl, "a_fetch, b_fetch", "k_outer")

# Wrong: There are 64
knl = spread(knl, "i", axis=1, items=16, lanes="ilp")
knl = spread(knl, "j", axis=0, items=16, lanes="vec")
