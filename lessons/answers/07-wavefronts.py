# Right
knl = lp.affine_map_inames(knl, "j", "d", "d = i + j")
knl = lp.prioritize_loops(knl, "d, i")

# Wrong: The innermost loop, `d`, carries a dependence
knl = lp.affine_map_inames(knl, "j", "d", "d = i + j")

# Wrong: carries a dependence
knl = lp.split_iname(knl, "j", 1)
