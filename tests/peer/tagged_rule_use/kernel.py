knl = lp.make_kernel(
    "{[i,j]: 0<=i<n and 0<=j<4}",
    """
    w(x) := exp(-s[x])
    out[i] = w$row(i)*sum(j, a[i,j]) + w(0)
    """)
knl = lp.precompute(knl, "w$row", precompute_outer_inames="i", temporary_address_space=lp.AddressSpace.PRIVATE)
