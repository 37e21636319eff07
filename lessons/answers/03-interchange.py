# Right
knl = lp.prioritize_loops(knl, "j, k, i")

# Wrong: changes the result
knl = lp.prioritize_loops(knl, "k, j, i")

# Wrong: Consecutive iterations of `k` touch elements of `a` that lie far apart
knl = lp.prioritize_loops(knl, "j, i, k")

# Wrong: `a` has been rearranged
knl = lp.tag_array_axes(knl, "a", "f, f, f")
