# Right
knl = lp.tag_array_axes(knl, "weight", "f, f")
knl = lp.split_iname(knl, "col", 4, inner_tag="vec")

# Wrong: touch elements of `weight` that lie far apart
knl = lp.split_iname(knl, "row", 32)
knl = lp.split_iname(knl, "col", 4, inner_tag="vec")
knl = lp.prioritize_loops(knl, "row_outer, col_outer, row_inner")

# Right
knl = lp.tag_array_axes(knl, "weight", "N0, N1")
knl = lp.split_iname(knl, "col", 16)
knl = lp.split_iname(knl, "col_inner", 4, outer_tag="unr", inner_tag="vec")

# Wrong: touch elements of `image` that lie far apart
knl = lp.split_iname(knl, "row", 4, inner_tag="vec")

# Wrong: No loop has that tag
knl = lp.tag_array_axes(knl, "weight", "f, f")

# Clicks
knl = lp.tag_array_axes(knl, "weight", "f, f")
# col: Vectorise by 4
