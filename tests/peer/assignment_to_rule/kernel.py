knl = lp.make_kernel("{[i, j]: 0<=i,j<n}", """
    <> sq[i] = x[i]*x[i]
    y[j] = sq[j] + 1
    """)
knl = lp.assignment_to_subst(knl, "sq")
knl = lp.remove_unused_inames(knl)
