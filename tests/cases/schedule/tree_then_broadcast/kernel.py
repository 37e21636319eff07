# Every work-item uses the group's maximum and sum, in a loop that reuses the tree: a softmax of each row.
knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 12}", """
    for i
        <> top = max(j, a[i, j])
        <> total = sum(j, exp(a[i, j] - top))
        y[i, j] = exp(a[i, j] - top)/total
    end
    """)
knl = lp.tag_inames(knl, "j:l.0")
