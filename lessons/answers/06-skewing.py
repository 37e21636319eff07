# Right
knl = lp.affine_map_inames(knl, "x", "s", "s = x + t")
knl = lp.split_iname(knl, "t", 4)
knl = lp.split_iname(knl, "s", 8)
knl = lp.prioritize_loops(knl, "t_outer, s_outer, t_inner, s_inner")

# Wrong: changes the result
knl = lp.split_iname(knl, "t", 4)
knl = lp.split_iname(knl, "x", 8)
knl = lp.prioritize_loops(knl, "t_outer, x_outer, t_inner, x_inner")

# Right
knl = lp.affine_map_inames(knl, "x", "front", "front = x + 2*t")
knl = lp.split_iname(knl, "front", 8)
knl = lp.split_iname(knl, "t", 4)
knl = lp.prioritize_loops(knl, "t_outer, front_outer, front_inner, t_inner")

# Wrong: It has 8 along `t`
knl = lp.affine_map_inames(knl, "x", "s", "s = x + t")
knl = lp.split_iname(knl, "t", 8)
knl = lp.split_iname(knl, "s", 4)
knl = lp.prioritize_loops(knl, "t_outer, s_outer, s_inner, t_inner")

# Wrong: leads out of the tile
knl = lp.affine_map_inames(knl, "x", "s", "s = x + t")
knl = lp.split_iname(knl, "t", 4)
knl = lp.split_iname(knl, "s", 8)

# Wrong: changes the result
knl = lp.affine_map_inames(knl, "x", "s", "s = x - t")
knl = lp.split_iname(knl, "t", 4)
knl = lp.split_iname(knl, "s", 8)
knl = lp.prioritize_loops(knl, "t_outer, s_outer, t_inner, s_inner")

# Clicks
# t: Skew `x` by `t`
# t: Strip-mine by 4; size 4
# x_skewed: Strip-mine by 8; size 8
# t_inner: Interchange with `x_skewed_outer`
