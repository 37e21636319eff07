# Right
knl = lp.add_prefetch(knl, "signal", "i_inner, k", default_tag="l.auto")

# Wrong: changes the result
knl = lp.precompute(knl, "square", "i_inner, k", default_tag="l.auto", dtype=np.float16)

# Wrong: It takes 572
knl = lp.precompute(knl, "square", "i_inner, k", default_tag="l.auto")

# Wrong: accepts a change
knl = ls.define(lp.precompute(knl, "square", "i_inner, k", default_tag="l.auto", dtype="bfloat16"))

# Right
knl = lp.add_prefetch(knl, "signal", "i_inner, k", dim_arg_names="p", temporary_address_space="local")
knl = lp.split_iname(knl, "p", 128, outer_tag="unr", inner_tag="l.0")

# Clicks
# signal: Stage in local memory over `i_inner, k`
