# sizes: n=4000
knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k] * b[k, j])")
knl = lp.add_dtypes(knl, {"a, b": np.float32})
