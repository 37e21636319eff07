# Right
knl = lp.tag_inames(knl, {"i": "g.0"})

# Wrong: changes the result
knl = lp.tag_inames(knl, {"j": "g.0"})

# Right
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0", outer_iname="block", inner_iname="row")

# Wrong: Only 2 work-groups share `i`
knl = lp.split_iname(knl, "i", 2, inner_tag="g.0")

# Wrong: only one work-group
knl = lp.split_iname(knl, "i", 4, inner_tag="unr")

# Wrong: changes the result
knl = lp.tag_inames(knl, "i:g.0, j:g.1")

# Clicks
# i: Parallelise over work-groups

# Clicks
# i: Parallelise in groups of 64
