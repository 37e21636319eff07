# Running sums that start afresh at each flag, across the work-items of a group.
knl = lp.make_kernel("{[i, j]: 0 <= j <= i < 11}", "run[i], <> seen = reduce(segmented(sum), j, a[j], flag[j])")
knl = lp.tag_inames(knl, "i:l.0")
knl = lp.realize_reduction(knl, force_scan=True)
