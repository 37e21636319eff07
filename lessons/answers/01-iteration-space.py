# Right
knl = lp.prioritize_loops(knl, "j, i")

# Wrong: they are `i`, `j`
knl = lp.prioritize_loops(knl, "i, j")

# Right
knl = lp.rename_iname(knl, "i", "row")
knl = lp.rename_iname(knl, "j", "column")
knl = lp.prioritize_loops(knl, "column, row")
# Your steps end here

# Right
knl = lp.split_iname(knl, "j", 4)
knl = lp.prioritize_loops(knl, "j_outer, j_inner, i")

# Wrong: `j` (along `i`), `i` (along `j`)
knl = lp.rename_iname(knl, "i", "old")
knl = lp.rename_iname(knl, "j", "i")
knl = lp.rename_iname(knl, "old", "j")

# Wrong: they are `j_outer`, `i`, `j_inner`
knl = lp.split_iname(knl, "j", 4)
knl = lp.prioritize_loops(knl, "j_outer, i, j_inner")

# Wrong: they are `d`
knl = lp.affine_map_inames(knl, "j", "d", "d = i + j")
knl = lp.prioritize_loops(knl, "d, i")

# Clicks
# i: Interchange with `j`
