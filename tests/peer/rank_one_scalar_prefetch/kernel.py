knl = lp.make_kernel("{[i,j]: 0<=i,j<n}", ["c[i, j] = a[i]*b[j] {id=product}"], assumptions="n >= 4")
knl = lp.add_prefetch(knl, "a", fetch_outer_inames="i", default_tag="l.auto")
knl = lp.prioritize_loops(knl, ["i", "j"])
