# Right
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.1")
knl = lp.split_iname(knl, "k", 32, inner_tag="l.0")
knl = ls.use_subgroups(knl)

# Wrong: barriers for the whole group
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.1")
knl = lp.split_iname(knl, "k", 32, inner_tag="l.0")

# Wrong: barriers for the whole group
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "k", 128, inner_tag="l.0")
knl = ls.use_subgroups(knl)

# Wrong: that lie far apart
knl = lp.split_iname(knl, "i", 128, outer_tag="g.0", inner_tag="l.0")

# Right
knl = ls.use_subgroups(knl)
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.1")
knl = lp.split_iname(knl, "k", 16, inner_tag="l.0")

# Clicks
knl = ls.use_subgroups(knl)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.1")
# k: Parallelise as a tree of 32 work-items; size 32
