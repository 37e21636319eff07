knl = lp.make_kernel("{[i, j]: 0<=i,j<n}", """
    t[i, j] = a[j, i] {id=flip}
    s[i, j] = 2*t[i, j] {dep=flip}
    """, [lp.GlobalArg("t", np.float32, shape=lp.auto, is_input=False), ...])
knl = lp.duplicate_inames(knl, "i,j", within="id:flip", suffix="_f")
knl = lp.prioritize_loops(knl, "j_f,i_f")
