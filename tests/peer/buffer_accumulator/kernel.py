knl = lp.make_kernel(
    "{[i, k]: 0<=i<n and 0<=k<m}", "acc[i] = acc[i] + a[i, k]",
    [lp.GlobalArg("acc", np.float64, shape="n"), lp.GlobalArg("a", np.float64, shape="n, m"), ...], assumptions="m>=1")
knl = lp.prioritize_loops(knl, "i,k")
knl = lp.buffer_array(knl, "acc", buffer_inames=(), init_expression="0", store_expression="base + buffer")
