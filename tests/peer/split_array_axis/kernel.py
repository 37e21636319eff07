# sizes: n=12
knl = lp.make_kernel("{[i]: 0<=i<n}", "y[i] = 3*x[i]", [lp.GlobalArg("x,y", np.float32, shape="n"), ...], assumptions="n mod 4 = 0")
knl = lp.split_iname(knl, "i", 4)
knl = lp.split_array_axis(knl, "x,y", axis_nr=0, count=4)
