knl = lp.make_kernel(
    "{[i, j]: 0<=i<n and 0<=j<m}", "b[j, i] = a[[i*m + j]]",
    [lp.GlobalArg("a", np.float32, shape="n, m"), lp.GlobalArg("b", np.float32, shape="m, n"), lp.ValueArg("n, m", np.int32)])
