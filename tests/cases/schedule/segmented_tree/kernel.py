# A segmented sum does not commute, so its tree pairs neighbours: the sum from the last flag on.
knl = lp.make_kernel("{[j]: 0 <= j < 11}", "last[0], <> seen = reduce(segmented(sum), j, a[j], flag[j])")
knl = lp.tag_inames(knl, "j:l.0")
