# Right
knl = lp.split_iname(knl, "i", 16)
knl = lp.split_iname(knl, "j", 16)
knl = lp.prioritize_loops(knl, "i_outer, j_outer, i_inner, j_inner")

# Wrong: `j_outer` grows with the size
knl = lp.split_iname(knl, "i", 16)
knl = lp.split_iname(knl, "j", 16)
