# sizes: n=50
knl = lp.make_kernel("{[i]: 0 <= i < n}", "z[0] = sum(i, a[i]/4)")
knl = lp.split_iname(knl, "i", 8, inner_tag="l.0")
knl = lp.split_reduction_outward(knl, "i_inner")
