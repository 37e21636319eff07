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

# Right
knl = lp.split_iname(knl, "i", 16, outer_tag="g.0", inner_tag="l.1", inner_iname="y")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.1", inner_tag="l.0", inner_iname="x")
knl = lp.split_iname(knl, "k", 32, inner_iname="depth")
knl = lp.add_prefetch(knl, "b", "x, depth", default_tag="l.auto", temporary_address_space="local")
knl = lp.add_prefetch(knl, "a", "y, depth", default_tag="l.auto", temporary_address_space="local")

# Wrong: still reads `b` itself
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = lp.add_prefetch(knl, "a", "i_inner, k_inner", default_tag="l.auto", temporary_address_space="local")

# Wrong: touch elements of `a` that lie far apart
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = lp.add_prefetch(knl, "a", "i_inner", default_tag="l.auto", temporary_address_space="local")
knl = lp.add_prefetch(knl, "b", "k_inner, j_inner", default_tag="l.auto", temporary_address_space="local")

# Wrong: touch elements of `c` that lie far apart
knl = lp.split_iname(knl, "i", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "k", 16)
knl = lp.add_prefetch(knl, "a", "i_inner, k_inner", default_tag="l.auto", temporary_address_space="local")
knl = lp.add_prefetch(knl, "b", "k_inner, j_inner", default_tag="l.auto", temporary_address_space="local")

# Wrong: One work-group takes all of `i`
knl = lp.split_iname(knl, "i", 16, inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = lp.add_prefetch(knl, "a", "i_inner, k_inner", default_tag="l.auto", temporary_address_space="local")
knl = lp.add_prefetch(knl, "b", "k_inner, j_inner", default_tag="l.auto", temporary_address_space="local")

# Clicks
# i: Parallelise in groups of 16
# j: Parallelise in groups of 16
# k: Strip-mine by 16
# a: Stage in local memory over `i_inner, k_inner`
# b: Stage in local memory over `j_inner, k_inner`
