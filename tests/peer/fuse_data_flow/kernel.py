fill = lp.make_kernel("{[i]: 0<=i<n}", "t[i] = i + x[i]")
square = lp.make_kernel("{[i]: 0<=i<n}", "y[i] = t[i]**2")
knl = lp.fuse_kernels((fill, square), data_flow=[("t", 0, 1)])
knl = lp.add_dtypes(knl, {"x,t": np.float32})
