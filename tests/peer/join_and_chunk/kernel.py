knl = lp.make_kernel("{[i, j]: 0<=i<5 and 0<=j<6}", "b[i, j] = a[i, j] * (i - j)")
knl = lp.join_inames(knl, ["i", "j"], new_iname="cell")
knl = lp.chunk_iname(knl, "cell", 4, outer_tag="g.0")
