knl = lp.make_kernel(
    "{[i,j]: 0<=i<n and 0<=j<4}",
    """
    w(x) := exp(-s[x])
    out[i] = sum(j, w$inner(j)*a[i,j]) + w(0)
    """)
knl = lp.precompute(knl, "w$inner", "j", precompute_inames="jj", temporary_address_space="private", default_tag="unr")
