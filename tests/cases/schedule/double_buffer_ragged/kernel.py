# Pipelined tiles at sizes that no tile divides: c = a @ b.
knl = lp.make_kernel("{[i, j, k]: 0 <= i < m and 0 <= j < n and 0 <= k < p}", "c[i, j] = sum(k, a[i, k]*b[k, j])")
knl = lp.split_iname(knl, "i", 4, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 4, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 8)
knl = lp.add_prefetch(knl, "a", "i_inner, k_inner", default_tag="l.auto")
knl = lp.add_prefetch(knl, "b", "k_inner, j_inner", default_tag="l.auto")
knl = ls.double_buffer(knl, "a_fetch, b_fetch", "k_outer")
