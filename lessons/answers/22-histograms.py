# Right
knl = lp.tag_inames(knl, "strip:g.0")
knl = ls.as_reduction(knl, "i")
knl = lp.split_iname(knl, "i", 256, inner_tag="l.0")

# Wrong: There is one for each 1.
knl = lp.tag_inames(knl, "strip:g.0")
knl = lp.split_iname(knl, "i", 256, inner_tag="l.0")

# Wrong: One work-group takes all of `strip`
knl = ls.as_reduction(knl, "i")
knl = lp.split_iname(knl, "i", 256, inner_tag="l.0")

# Wrong: There is one for each 4.
knl = lp.tag_inames(knl, "strip:g.0")
knl = lp.split_iname(knl, "i", 256, inner_tag="l.0")
knl = ls.as_reduction(knl, "i_outer")

# Right
knl = ls.as_reduction(knl, "i")
knl = lp.split_iname(knl, "i", 32, inner_tag="l.0")
knl = lp.tag_inames(knl, "strip:g.0, b:l.1")

# Clicks
knl = ls.as_reduction(knl, "i")
knl = lp.split_iname(knl, "i", 256, inner_tag="l.0")
# strip: Parallelise over work-groups
