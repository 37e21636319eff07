# Right
knl = lp.tag_inames(knl, {"i": "g.0"})
knl = lp.split_iname(knl, "k", 64)
knl = lp.split_reduction_outward(knl, "k_inner")
knl = lp.tag_inames(knl, {"k_inner": "l.0"})

# Wrong: touch elements of `a` that lie far apart
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")

# Right
knl = lp.split_iname(knl, "k", 64, outer_tag="unr_hint", inner_tag="l.0", outer_iname="turn", inner_iname="lane")
knl = lp.tag_inames(knl, "i:g.0")

# Wrong: One work-group takes all of `i`
knl = lp.split_iname(knl, "k", 64, inner_tag="l.0")

# Wrong: that lie 4 apart
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "k", 256)
knl = lp.split_iname(knl, "k_inner", 4, outer_tag="l.0")

# Wrong: A work-group takes 2 of `i`
knl = lp.split_iname(knl, "i", 2, outer_tag="g.0")
knl = lp.split_iname(knl, "k", 64, inner_tag="l.0")

# Wrong: It has 32
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "k", 32, inner_tag="l.0")

# Clicks
# i: Parallelise over work-groups
# k: Parallelise as a tree of 64 work-items
