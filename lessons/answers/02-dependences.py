# Right
knl = lp.tag_inames(knl, {"i": "g.0"})

# Wrong: changes the result
knl = lp.tag_inames(knl, {"j": "g.0"})
