knl = lp.make_kernel(
    "{[i,j]: 0<=i<n and 0<=j<=i}",
    "part[i], <>_ = reduce(segmented(sum), j, val[j], head[j] > 2)",
    [lp.GlobalArg("val", np.float32, shape=("n",)), lp.GlobalArg("head", np.int32, shape=("n",)), "..."])
knl = lp.fix_parameters(knl, n=10)
knl = lp.realize_reduction(knl, force_scan=True)
