# The order i, k, j gives the accumulator a copy for each j: c = a @ b.
knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k]*b[k, j])")
knl = lp.prioritize_loops(knl, "i, k, j")
