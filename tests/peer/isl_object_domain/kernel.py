import islpy as isl

domain = isl.BasicSet("[n] -> {[i]: 0<=i<n and exists k: i = 2k}")
knl = lp.make_kernel([domain], "x[i] = -x[i]", [lp.GlobalArg("x", np.int64, shape="n"), lp.ValueArg("n", np.int32)])
