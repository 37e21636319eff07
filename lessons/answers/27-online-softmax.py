# Right
knl = ls.online_softmax(knl)
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "j", 64, inner_tag="l.0")

# Wrong: It is loaded 3 times
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "j", 64, inner_tag="l.0")

# Wrong: `x_fetch` is in global memory
knl = lp.add_prefetch(knl, "x", "j", default_tag=None)

# Wrong: that lie far apart
knl = ls.online_softmax(knl)
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")

# Right
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "j", 64, inner_tag="l.0")
knl = ls.online_softmax(knl)

# Clicks
knl = ls.online_softmax(knl)
knl = lp.split_iname(knl, "j", 64, inner_tag="l.0")
# i: Parallelise over work-groups
