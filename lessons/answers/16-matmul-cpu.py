# Right
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="ilp")
knl = lp.prioritize_loops(knl, "j_outer, i_outer, k")
knl = lp.add_prefetch(knl, "b", ["k", "j_inner"])

# Wrong: There are 8
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="unr")
