# Some work-items have no score at all, and some have only masked ones.
knl = lp.make_kernel(
    "{[i, k]: 0 <= i < m and 0 <= k < n}",
    """
    score(k) := x[i, k] if k >= 3*i else -inf
    top[i] = max(k, score(k))
    mean[i] = sum(k, exp(score(k) - top[i])*w[k])/sum(k, exp(score(k) - top[i]))
    """)
knl = lp.add_dtypes(knl, {"x, w": np.float32})
knl = ls.online_softmax(knl)
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "k", 16, inner_tag="l.0")
