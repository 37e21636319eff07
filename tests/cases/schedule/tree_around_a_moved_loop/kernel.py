# k_outer goes outside i, so the tree's cells in local memory need a copy for each i: the sums of a lower triangle's rows.
knl = lp.make_kernel("{[i, k]: 0 <= k <= i < 6}", "y[i] = sum(k, a[i, k])")
knl = lp.split_iname(knl, "k", 4, inner_tag="l.0")
knl = lp.prioritize_loops(knl, "k_outer, i")
