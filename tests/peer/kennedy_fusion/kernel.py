knl = lp.make_kernel(
    ["{[i0]: 0<=i0<n}", "{[i1]: 0<=i1<n}", "{[i2]: 0<=i2<n}"],
    """
    a[i0] = 2*x[i0]
    b[i1] = a[i1] + 1
    c[i2] = b[n-1-i2] * a[i2]
    """, [lp.GlobalArg("a,b,c,x", np.float32, shape="n"), ...])
chunks = lp.get_kennedy_unweighted_fusion_candidates(knl["loopy_kernel"], frozenset(f"i{k}" for k in range(3)))
knl = knl.with_kernel(lp.rename_inames_in_batch(knl["loopy_kernel"], chunks))
