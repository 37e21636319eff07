# Right
knl = ls.use_matrix_unit(knl, "i_inner", "j_inner", "k_inner")
knl = stage(knl, "a", "i_inner_block, i_inner_lane")
knl = stage(knl, "b", "j_inner_block, j_inner_lane, j_inner_pair")

# Wrong: No loop is given to one yet
knl = lp.tag_inames(knl, "i_inner:l.1, j_inner:l.0")

# Wrong: local memory
knl = ls.use_matrix_unit(knl, "i_inner", "j_inner", "k_inner")

# Wrong: 16 bytes
knl = ls.use_matrix_unit(knl, "i_inner", "j_inner", "k_inner")
knl = stage(knl, "a", "i_inner_block, i_inner_lane")
knl = stage(knl, "b", "j_inner_block, j_inner_lane, j_inner_pair")
knl = lp.add_padding(knl, "a_fetch", 0, 17)

# Right
knl = ls.use_matrix_unit(knl, "j_inner", "i_inner", "k_inner")
knl = stage(knl, "a", "i_inner_block, i_inner_lane, i_inner_pair")
knl = stage(knl, "b", "j_inner_block, j_inner_lane")
