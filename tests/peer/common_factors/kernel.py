knl = lp.make_kernel("{[i, j]: 0<=i,j<n}", """
    <float32> s = 0 {id=init, inames=i}
    s = s + alpha[i]*a[i, j]*b[j] {id=update, dep=init}
    y[i] = s {dep=update}
    """)
knl = lp.collect_common_factors_on_increment(knl, "s")
