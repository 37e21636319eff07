child = lp.make_function(
    "{[i, j]: 0<=i, j<3}", "g[i, j] = 2*e[i, j] + f[j, i]", name="blend")
parent = lp.make_kernel(
    "{[k]: 0<=k<2}",
    "z[:, k, :] = blend(x[k, :, :], y[:, :, k])",
    kernel_data=[
        lp.GlobalArg(name="x", dtype=np.float32, shape=(2, 3, 3)),
        lp.GlobalArg(name="y", dtype=np.float32, shape=(3, 3, 2)),
        lp.GlobalArg(name="z", dtype=np.float32, shape=(3, 2, 3)), ...])
knl = lp.merge([parent, child])
knl = lp.inline_callable_kernel(knl, "blend")
