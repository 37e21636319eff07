knl = lp.make_kernel("[n] -> {[i,j]: 0<=i<n and 0<=j<=i}", "running[i] = sum(j, x[j]**2)")
knl = lp.fix_parameters(knl, n=9)
knl = lp.add_dtypes(knl, dict(x=np.int32))
knl = lp.realize_reduction(knl, force_scan=True)
