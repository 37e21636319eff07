knl = lp.make_kernel("{[i,j]: 0<=i<n and 0<=j<m}", "y[i] = sum(j, a[i,j]*x[j])", assumptions="n>=1")
knl = lp.fix_parameters(knl, m=6)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "x[:]", fetch_outer_inames="i_outer", default_tag="l.auto")
