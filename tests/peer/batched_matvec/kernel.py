knl = lp.make_kernel("{[i, j]: 0<=i,j<m}", "y[i] = sum(j, a[i, j]*x[j])")
knl = lp.add_and_infer_dtypes(knl, dict(a=np.float32, x=np.float32))
knl = lp.to_batched(knl, "nbatches", "y,x")
