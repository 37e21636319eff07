# Right
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")

# Wrong: No loop has that tag
knl = lp.tag_inames(knl, {"i": "g.0"})
