knl = lp.make_copy_kernel("f,f")
knl = lp.add_dtypes(knl, {"input": np.int32})
