# Right
knl = lp.affine_map_inames(knl, "x", "s", "s = x + t")
knl = lp.split_iname(knl, "t", 4)
knl = lp.split_iname(knl, "s", 8)
knl = lp.prioritize_loops(knl, "t_outer, s_outer, t_inner, s_inner")

# Wrong: changes the result
knl = lp.split_iname(knl, "t", 4)
knl = lp.split_iname(knl, "x", 8)
knl = lp.prioritize_loops(knl, "t_outer, x_outer, t_inner, x_inner")
