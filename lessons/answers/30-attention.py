# Right
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = ls.online_softmax(knl, "k_outer")
knl = lp.precompute(knl, "score", "k_inner", precompute_inames="t", precompute_outer_inames="i_outer, i_inner, k_outer")
for name, loops in [("key", "t, e"), ("v", "k_inner, d")]:
    knl = lp.add_prefetch(knl, name, loops, default_tag="l.auto", fetch_outer_inames="i_outer, k_outer")

# Wrong: It does 100%
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = ls.online_softmax(knl, "k_outer")

# Wrong: is in global memory
knl = lp.precompute(knl, "score", "k", precompute_outer_inames="i")

# Wrong: Each load from `key` serves 1
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = ls.online_softmax(knl, "k_outer")
knl = lp.precompute(knl, "score", "k_inner", precompute_inames="t", precompute_outer_inames="i_outer, i_inner, k_outer")

# Right
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 8)
knl = ls.online_softmax(knl, "k_outer")
knl = lp.precompute(knl, "score", "k_inner", precompute_inames="t", precompute_outer_inames="i_outer, i_inner, k_outer")
for name, loops in [("key", "t, e"), ("v", "k_inner, d")]:
    knl = lp.add_prefetch(knl, name, loops, default_tag="l.auto", fetch_outer_inames="i_outer, k_outer")
knl = lp.tag_inames(knl, "k_inner:unr")
