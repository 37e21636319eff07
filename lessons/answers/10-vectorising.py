# Right
knl = lp.split_iname(knl, "col", 4, inner_tag="vec")

# Wrong: Consecutive iterations of `row_inner`
knl = lp.split_iname(knl, "row", 4, inner_tag="vec")

# Wrong: changes the result
knl = lp.split_iname(knl, "t", 4, inner_tag="vec")

# Right
knl = lp.split_iname(knl, "col", 4, outer_iname="quad", inner_iname="lane")
knl = lp.tag_inames(knl, "lane:vec")
knl = lp.prioritize_loops(knl, "t, row, quad")

# Wrong: has 2 iterations
knl = lp.split_iname(knl, "col", 2, inner_tag="vec")

# Wrong: No loop has that tag
knl = lp.split_iname(knl, "col", 4, inner_tag="unr")

# Wrong: has been rearranged
knl = lp.split_iname(knl, "row", 4, inner_tag="vec")
knl = lp.tag_array_axes(knl, "x, y", "N2, N0, N1")

# Clicks
# col: Vectorise by 4
