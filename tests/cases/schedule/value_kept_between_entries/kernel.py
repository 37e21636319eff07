# The loop j is entered twice, and its second entry needs every `e` of the first: a softmax of each row.
knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < m}", """
    <> e = exp(a[i, j])
    <> total = sum(j, e)  {inames=i}
    y[i, j] = e/total
    """)
