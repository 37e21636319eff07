# Right
knl = lp.split_iname(knl, "i", 4, inner_tag="unr", slabs=(0, 1))

# Wrong: `i_inner` has 16 iterations
knl = lp.split_iname(knl, "i", 16, inner_tag="unr")

# Wrong: `i_outer` grows with the size
knl = lp.split_iname(knl, "i", 4, outer_tag="unr")
