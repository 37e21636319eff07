# Right
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")

# Wrong: It has only one
knl = lp.tag_inames(knl, {"i": "g.0"})

# Right
knl = lp.split_iname(knl, "i", 64, outer_iname="block", inner_iname="thread")
knl = lp.tag_inames(knl, "block:g.0, thread:l.0, k:unr")

# Wrong: Only 2 work-groups share `i`
knl = lp.split_iname(knl, "i", 64, inner_tag="l.0")
knl = lp.split_iname(knl, "i_outer", 2, inner_tag="g.0")

# Wrong: One work-group takes all of `i`
knl = lp.split_iname(knl, "i", 64, inner_tag="l.0")

# Wrong: takes 128 of `i`
knl = lp.split_iname(knl, "i", 128, outer_tag="g.0")
knl = lp.split_iname(knl, "i_inner", 64, inner_tag="l.0")

# Wrong: It has 128
knl = lp.split_iname(knl, "i", 128, outer_tag="g.0", inner_tag="l.0")

# Clicks
# i: Parallelise in groups of 64
