knl = lp.make_kernel(
    ["{[i]: 0<=i<n}", "{[j]: 0<=j<m}"],
    ["<> left = u[i] {id=load}", "out[i, j] = left * v[j] {dep=load}"],
    [lp.GlobalArg("u,v,out", np.float64, shape=lp.auto), "..."],
    name="outer")
