# Ties go to the last index, although the work-items take the columns in turn.
knl = lp.make_kernel("{[i, k]: 0 <= i < m and 0 <= k < n}", "best[i], at[i] = argmax(k, a[i, k], k)")
knl = lp.split_iname(knl, "k", 6, inner_tag="l.0")
knl = lp.tag_inames(knl, "i:g.0")
