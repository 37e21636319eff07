# Right
knl = lp.split_iname(knl, "i", 16)
knl = lp.split_iname(knl, "j", 16)
knl = lp.prioritize_loops(knl, "i_outer, j_outer, i_inner, j_inner")

# Wrong: `j_outer` leads out of the tile
knl = lp.split_iname(knl, "i", 16)
knl = lp.split_iname(knl, "j", 16)

# Right
knl = lp.split_iname(knl, "i", 16, outer_iname="p", inner_iname="y")
knl = lp.split_iname(knl, "j", 16, outer_iname="q", inner_iname="x")
knl = lp.prioritize_loops(knl, "q, p, x, y")
knl = lp.split_iname(knl, "y", 4, inner_tag="unr")

# Wrong: It has 8 along `j`
knl = lp.split_iname(knl, "i", 16)
knl = lp.split_iname(knl, "j", 8)
knl = lp.prioritize_loops(knl, "i_outer, j_outer, i_inner, j_inner")

# Wrong: leads out of the tile
knl = lp.split_iname(knl, "i", 16)
knl = lp.split_iname(knl, "j", 256)
knl = lp.split_iname(knl, "j_inner", 16)
knl = lp.prioritize_loops(knl, "i_outer, j_outer, j_inner_inner, i_inner, j_inner_outer")

# Wrong: leads out of the tile
knl = lp.split_iname(knl, "i", 16)
knl = lp.split_iname(knl, "j", 16)
knl = lp.prioritize_loops(knl, "i_inner, j_inner, i_outer, j_outer")

# Clicks
# i: Tile `i, j` by 16
