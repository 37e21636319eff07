# Right
knl = lp.tag_inames(knl, "r:g.0, i:l.0")
knl = lp.realize_reduction(knl, force_scan=True)

# Wrong: It does 100%
knl = lp.tag_inames(knl, "r:g.0, i:l.0")

# Wrong: It has only one
knl = lp.tag_inames(knl, "r:g.0")
knl = lp.realize_reduction(knl, force_scan=True)

# Wrong: changes the result
knl = lp.realize_reduction(knl, force_scan=True)
knl = lp.tag_inames(knl, "r:g.0, i:l.0")

# Right
knl = lp.split_iname(knl, "r", 1, outer_tag="g.0")
knl = lp.tag_inames(knl, "i:l.0")
knl = lp.realize_reduction(knl, force_scan=True)

# Clicks
# r: Parallelise over work-groups
# i: Parallelise over work-items
# k: Scan along `i`
