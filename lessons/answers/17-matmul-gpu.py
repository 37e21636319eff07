# Right
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
outer = "i_outer, j_outer, k_outer"
knl = lp.add_prefetch(knl, "a", ["i_inner", "k_inner"], default_tag="l.auto", fetch_outer_inames=outer)
knl = lp.add_prefetch(knl, "b", ["k_inner", "j_inner"], default_tag="l.auto", fetch_outer_inames=outer)

# Wrong: still reads `a` itself
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
