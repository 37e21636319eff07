stats = lp.make_function(
    "{[i, j]: 0<=i, j<5}",
    """
    lo[0] = min(i, v[i])
    hi[0] = max(j, v[j])
    """, name="extent")
knl = lp.make_kernel(
    "{[r]: 0<=r<n}",
    "hi[r, :], lo[r, :] = extent(a[r, :])",
    [lp.GlobalArg("a", np.float32, shape="n, 5"), lp.GlobalArg("lo, hi", np.float32, shape="n, 1"), ...])
knl = lp.merge([knl, stats])
