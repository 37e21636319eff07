weights = np.array([1, 4, 6, 4, 1], dtype=np.float64) / 16
knl = lp.make_kernel(
    "{[i, k]: 0<=i<n and 0<=k<%d}" % len(weights),
    "smooth[i] = sum(k, w[k]*x[i + k])",
    [lp.TemporaryVariable("w", initializer=weights, shape=lp.auto, read_only=True, address_space=lp.AddressSpace.GLOBAL),
     lp.GlobalArg("x", weights.dtype, shape=lp.auto), "..."])
