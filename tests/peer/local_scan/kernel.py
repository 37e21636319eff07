size = 12
knl = lp.make_kernel("[n] -> {[i,j]: 0<=i<n and 0<=j<=i}", "peak[i] = max(j, x[j])", "...")
knl = lp.fix_parameters(knl, n=size)
knl = lp.tag_inames(knl, dict(i="l.0"))
knl = lp.add_dtypes(knl, dict(x=np.float32))
knl = lp.realize_reduction(knl, force_scan=True)
knl = lp.realize_reduction(knl)
