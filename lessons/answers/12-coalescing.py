# Right
knl = lp.split_iname(knl, "i", 8, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 32, outer_tag="g.0", inner_tag="l.0")

# Wrong: which is `i_inner`, touch elements of `a` that lie far apart
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 8, outer_tag="g.1", inner_tag="l.1")

# Right
knl = lp.split_iname(knl, "j", 32, outer_tag="g.1", inner_tag="l.0", inner_iname="x")
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_iname="y")
knl = lp.split_iname(knl, "y", 8, outer_tag="unr", inner_tag="l.1")

# Wrong: One work-group takes all of `i`
knl = lp.split_iname(knl, "i", 8, inner_tag="l.1")
knl = lp.split_iname(knl, "j", 32, inner_tag="l.0")

# Wrong: One work-group takes all of `i`
knl = lp.split_iname(knl, "i", 8, inner_tag="l.1")
knl = lp.split_iname(knl, "j", 32, outer_tag="g.0", inner_tag="l.0")

# Wrong: It has 8 × 32
knl = lp.split_iname(knl, "i", 32, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 8, outer_tag="g.0", inner_tag="l.0")

# Wrong: that lie 2 apart
knl = lp.split_iname(knl, "i", 8, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 64, outer_tag="g.0")
knl = lp.split_iname(knl, "j_inner", 2, outer_tag="l.0")

# Clicks
# i: Parallelise in groups of 8; size 8
# j: Parallelise in groups of 32; size 32
