knl = lp.make_kernel(
    "{[e, i, j]: 0<=e<n and 0<=i,j<npts}", "du[e, i] = sum(j, D[i, j]*u[e, j])",
    fixed_parameters=dict(npts=4), index_dtype=np.int32, default_order="C", name="derivative")
knl = lp.tag_inames(knl, "e:g.0,i:l.0")
knl = lp.add_prefetch(knl, "D[:,:]", fetch_outer_inames="e", default_tag="l.auto")
