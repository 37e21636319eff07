knl = lp.make_kernel(
    "{[t, x]: 1<=t<n and 1<=x<m}", "h[t, x] = (h[t-1, x] + h[t, x-1]) / 2",
    [lp.GlobalArg("h", np.float64, shape="n, m"), ...])
knl = lp.affine_map_inames(knl, "x", "front", ["front = x + t"])
knl = lp.prioritize_loops(knl, "front,t")
