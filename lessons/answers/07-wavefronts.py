# Right
knl = lp.affine_map_inames(knl, "j", "d", "d = i + j")
knl = lp.prioritize_loops(knl, "d, i")

# Wrong: The innermost loop, `d`, carries a dependence
knl = lp.affine_map_inames(knl, "j", "d", "d = i + j")

# Wrong: carries a dependence
knl = lp.split_iname(knl, "j", 1)

# Right
knl = lp.affine_map_inames(knl, "i", "wave", "wave = i + j")

# Wrong: carries a dependence
knl = lp.prioritize_loops(knl, "j, i")

# Wrong: changes the result
knl = lp.affine_map_inames(knl, "j", "d", "d = j - i")
knl = lp.prioritize_loops(knl, "d, i")

# Clicks
# i: Skew `j` by `i`
# i: Interchange with `j_skewed`
