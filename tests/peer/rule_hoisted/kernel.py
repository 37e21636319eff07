knl = lp.make_kernel(
    "{[i,j]: 0<=i<n and 0<=j<4}",
    """
    w(x) := exp(-s[x])
    out[i] = w(i)*sum(j, a[i,j]) + 1
    """)
knl = lp.precompute(knl, "w", precompute_outer_inames="i", temporary_address_space=lp.AddressSpace.PRIVATE)
