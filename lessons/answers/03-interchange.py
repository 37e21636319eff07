# Right
knl = lp.prioritize_loops(knl, "j, k, i")

# Wrong: changes the result
knl = lp.prioritize_loops(knl, "k, j, i")

# Wrong: Consecutive iterations of `k` touch elements of `a` that lie far apart
knl = lp.prioritize_loops(knl, "j, i, k")

# Wrong: `a` has been rearranged
knl = lp.tag_array_axes(knl, "a", "f, f, f")

# Right
knl = lp.split_iname(knl, "i", 4, inner_tag="vec", outer_iname="x")
knl = lp.prioritize_loops(knl, "j, k, x")

# Wrong: jump after 2 elements
knl = lp.split_iname(knl, "i", 2)
knl = lp.prioritize_loops(knl, "i_outer, j, k, i_inner")

# Wrong: touch elements of `a` that lie 16 apart
knl = lp.split_iname(knl, "i", 16)
knl = lp.prioritize_loops(knl, "j, k, i_inner, i_outer")

# Clicks
# i: Interchange with `j`
# i: Interchange with `k`
