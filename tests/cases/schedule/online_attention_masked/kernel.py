# Attention by blocks of keys. The first blocks of most queries are wholly masked, and the last is ragged.
knl = lp.make_kernel(
    "{[i, k, d, e]: 0 <= i, k < n and 0 <= d, e < 3}",
    """
    score(p) := sum(e, q[i, e]*key[p, e]) if p >= i else -inf
    <> top = max(k, score(k))
    <> total = sum(k, exp2(score(k) - top))
    o[i, d] = sum(k, exp2(score(k) - top)*v[k, d])/total
    """)
knl = lp.add_dtypes(knl, {"q, key, v": np.float32})
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 4)
knl = ls.online_softmax(knl, "k_outer")
knl = lp.precompute(knl, "score", "k_inner", precompute_outer_inames="i_outer, i_inner, k_outer")
