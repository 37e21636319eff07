# With k outermost in each group, the accumulators are told apart by group too: c = a @ b.
knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k]*b[k, j])")
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
knl = lp.prioritize_loops(knl, "k, j")
