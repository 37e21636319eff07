knl = lp.make_kernel("{[i, j]: 0<=i,j<n}", """
    <float32> s = 0 {id=init, inames=i}
    s = s + alpha[i]*a[i, j] {id=update, dep=init}
    y[i] = s {dep=update}
    """)
knl = lp.add_and_infer_dtypes(knl, {"a,alpha": np.float32})
knl = lp.split_iname(knl, "j", 4, inner_tag="unr")
