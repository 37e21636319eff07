# Right
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "image", "i_inner, j_inner, p, q", default_tag="l.auto")

# Wrong: still reads `image` itself
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")

# Wrong: It is loaded 25 times
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "image", "i_inner, j_inner", default_tag="l.auto")

# Wrong: It is loaded 3 times
knl = lp.split_iname(knl, "i", 2, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 128, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "image", "i_inner, j_inner, p, q", default_tag="l.auto")

# Right
knl = lp.split_iname(knl, "i", 32, outer_tag="g.1")
knl = lp.split_iname(knl, "i_inner", 8, inner_tag="l.1")
knl = lp.split_iname(knl, "j", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "image", "i_inner_outer, i_inner_inner, j_inner, p, q", default_tag="l.auto")

# Clicks
# i: Parallelise in groups of 16
# j: Parallelise in groups of 16
# image: Stage in local memory over `i_inner, j_inner, p, q`
