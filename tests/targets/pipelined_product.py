# Tiles that are fetched two iterations ahead in vectors, and swizzled. The last tile of each loop is ragged.
knl = lp.make_kernel("{[i, j, k]: 0 <= i, j < n and 0 <= k < p}", "c[i, j] = sum(k, a[i, k]*b[j, k])",
                     assumptions="p mod 4 = 0")
knl = lp.add_dtypes(knl, {"a, b": np.float32})
knl = lp.split_iname(knl, "i", 8, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 8, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 32)
for name, x in ["ai", "bj"]:
    knl = lp.add_prefetch(knl, name, f"{x}_inner, k_inner", default_tag=None, temporary_address_space="local",
                          fetch_outer_inames="i_outer, j_outer, k_outer")
    knl = lp.split_iname(knl, f"{name}_dim_1", 4, outer_tag="l.0", inner_tag="vec")
    knl = lp.tag_inames(knl, f"{name}_dim_0:l.1")
knl = ls.swizzle(knl, "a_fetch, b_fetch", 128)
knl = ls.pipeline(knl, "a_fetch, b_fetch", "k_outer", buffers=3)
