# Right
knl = lp.split_iname(knl, "i", 4, inner_tag="unr", slabs=(0, 1))

# Wrong: written out 16 times
knl = lp.split_iname(knl, "i", 16, inner_tag="unr")

# Wrong: not unrolled
knl = lp.split_iname(knl, "i", 4, outer_tag="unr")

# Right
knl = lp.split_iname(knl, "i", 4, inner_iname="u")
knl = lp.split_iname(knl, "u", 2, outer_tag="unr", inner_tag="unr")

# Wrong: not unrolled
knl = lp.split_iname(knl, "i", 4)

# Wrong: not unrolled
knl = lp.split_iname(knl, "i", 4, inner_tag="unr")
knl = lp.prioritize_loops(knl, "i_inner, i_outer")

# Clicks
# i: Unroll by 4
