knl = lp.make_kernel(
    "{[i, k]: 0<=i<n and 0<=k<3}", "y[i] = sum(k, coef[k]*x[i]**k)",
    [lp.ConstantArg("coef", np.float32, shape=(3,)), lp.GlobalArg("x,y", np.float32, shape="n"), "..."])
knl = lp.tag_inames(knl, [("k", "unr")])
