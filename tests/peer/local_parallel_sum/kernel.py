knl = lp.make_kernel("{[i, k]: 0<=i<n and 0<=k<11}", "z[i] = sum(k, a[i, k])")
knl = lp.tag_inames(knl, {"i": "g.0", "k": "l.0"})
