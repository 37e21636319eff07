axpy = lp.make_function("{[k]: 0<=k<4}", "r[k] = 2*p[k] + q[k]", name="axpy")
caller = lp.make_kernel(
    "{[i, j]: 0<=i<n and 0<=j<4}",
    "[j]: z[i, j] = axpy([j]: x[i, j], [j]: y[i, j])",
    [lp.GlobalArg("x, y, z", dtype=np.float64, shape=("n", 4)), ...])
t_unit = lp.merge([caller, axpy])
