# Aligned vector loads, a vector accumulator that lives across barriers, and vector stores: c = a @ b.
knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k]*b[k, j])", assumptions="n mod 8 = 0")
knl = lp.split_iname(knl, "i", 4, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 8, outer_tag="g.0")
knl = lp.split_iname(knl, "j_inner", 4, outer_tag="l.0", inner_tag="vec")
knl = lp.split_iname(knl, "k", 4)
knl = lp.add_prefetch(knl, "b", "k_inner, j_inner_outer, j_inner_inner", default_tag=None, temporary_address_space="local")
knl = lp.split_iname(knl, "b_dim_1", 4, outer_tag="l.0", inner_tag="vec")
knl = lp.tag_inames(knl, "b_dim_0:l.1")
