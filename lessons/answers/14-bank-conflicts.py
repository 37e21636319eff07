# Right
knl = lp.tag_array_axes(knl, "a_fetch", "stride:33, stride:1")

# Wrong: that lie 36 apart, so several share a bank
knl = lp.tag_array_axes(knl, "a_fetch", "stride:36, stride:1")

# Wrong: that lie 32 apart
knl = lp.tag_array_axes(knl, "a_fetch", "f, f")
