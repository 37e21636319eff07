scale = lp.make_function(
    "{[i]: 0<=i<6}", "v[i] = factor*v[i]",
    [lp.ValueArg("factor"), lp.GlobalArg("v", shape=(6,), is_input=True, is_output=True)], name="scale")
knl = lp.make_kernel(
    "{[r]: 0<=r<n}", "a[r, :] = scale(r + 0.5, a[r, :])",
    [lp.GlobalArg("a", np.float64, shape=("n", 6)), ...])
knl = lp.merge([knl, scale])
