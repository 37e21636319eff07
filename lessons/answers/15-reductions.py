# Right
knl = lp.tag_inames(knl, {"i": "g.0"})
knl = lp.split_iname(knl, "k", 64)
knl = lp.split_reduction_outward(knl, "k_inner")
knl = lp.tag_inames(knl, {"k_inner": "l.0"})

# Wrong: touch elements of `a` that lie far apart
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")
