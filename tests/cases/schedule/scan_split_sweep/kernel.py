# The sweep is split, so each group sums what lies before it and then scans: y = a.cumsum().
knl = lp.make_kernel("{[i, j]: 0 <= j <= i < n}", "y[i] = sum(j, a[j])")
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.0")
knl = lp.realize_reduction(knl, force_scan=True)
