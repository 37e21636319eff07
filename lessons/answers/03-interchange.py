# Right
knl = lp.prioritize_loops(knl, "j, i, k")

# Wrong: changes the result
knl = lp.prioritize_loops(knl, "i, j, k")

# Wrong: Consecutive iterations of `i` touch elements of `a` that lie far apart
knl = lp.prioritize_loops(knl, "j, k, i")

# Wrong: `a` has been rearranged
knl = lp.tag_array_axes(knl, "a", "f, f, f")
