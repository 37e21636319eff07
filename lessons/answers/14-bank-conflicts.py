# Right
knl = lp.tag_array_axes(knl, "a_fetch", "stride:33, stride:1")

# Wrong: that lie 36 apart, so several share a bank
knl = lp.tag_array_axes(knl, "a_fetch", "stride:36, stride:1")

# Wrong: that lie 32 apart
knl = lp.tag_array_axes(knl, "a_fetch", "f, f")

# Right
knl = lp.add_padding(knl, "a_fetch", 0, 33)

# Right
knl = lp.tag_array_axes(knl, "a_fetch", "stride:1, stride:33")

# Wrong: It takes 124252
knl = lp.tag_array_axes(knl, "a_fetch", "stride:1001, stride:1")

# Wrong: changes the result
knl = lp.tag_array_axes(knl, "a_fetch", "stride:31, stride:1")

# Wrong: It takes 4468
knl = lp.tag_array_axes(knl, "a_fetch", "stride:35, stride:1")

# Wrong: It has only one
knl = lp.tag_inames(knl, "j_inner:for, a_dim_1:for")

# Clicks
# a_fetch: Pad rows from 32 to 33
