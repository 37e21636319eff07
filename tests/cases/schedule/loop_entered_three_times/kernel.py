# One iname serves two dependent reductions and their consumer: a softmax of each row.
knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < m}", """
    for i
        <> top = max(j, a[i, j])
        <> total = sum(j, exp(a[i, j] - top))
        y[i, j] = exp(a[i, j] - top)/total
    end
    """)
