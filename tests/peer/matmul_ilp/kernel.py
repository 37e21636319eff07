# sizes: n=16
order = "C"
dtype = np.dtype(np.float32)
knl = lp.make_kernel(
    "{[i,j,k]: 0<=i,j,k<n}",
    ["c[i, j] = sum(k, a[i, k]*b[k, j])"],
    [lp.GlobalArg(name, dtype, shape="n, n", order=order) for name in "abc"] + [lp.ValueArg("n", np.int32, approximately=1000)],
    assumptions="n>=16 and n mod 8 = 0", name="matmul")
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0")
knl = lp.split_iname(knl, "i_inner", 2, outer_tag="l.1", inner_tag="ilp")
knl = lp.split_iname(knl, "j", 4, outer_tag="g.1", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 4)
knl = lp.add_prefetch(knl, "a", ["k_inner", "i_inner_inner", "i_inner_outer"],
                      fetch_outer_inames="i_outer, j_outer, k_outer", default_tag="l.auto")
