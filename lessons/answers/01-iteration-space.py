# Right
knl = lp.prioritize_loops(knl, "j, i")

# Wrong: they are `i`, `j`
knl = lp.prioritize_loops(knl, "i, j")
