# Right
knl = lp.add_prefetch(knl, "a", ["i_inner", "j_inner"], default_tag="l.auto")

# Wrong: `a_fetch` is in private memory
knl = lp.add_prefetch(knl, "a", [], default_tag="l.auto")

# Right
knl = lp.add_prefetch(knl, "a", "j_inner, i_inner", dim_arg_names="p, q", temporary_name="tile")
knl = lp.tag_inames(knl, "p:l.1, q:l.0")

# Wrong: which is `p`, touch elements of `a` that lie far apart
knl = lp.add_prefetch(knl, "a", "j_inner, i_inner", dim_arg_names="p, q")
knl = lp.tag_inames(knl, "p:l.0, q:l.1")

# Wrong: No loop that touches `a` is tagged `l.0`
knl = lp.add_prefetch(knl, "a", "i_inner, j_inner", temporary_address_space="local")

# Wrong: is in private memory
knl = lp.add_prefetch(knl, "a", "j_inner", default_tag="l.auto")

# Wrong: still reads `a` itself
knl = lp.tag_inames(knl, "i_inner:l.0, j_inner:l.1")

# Clicks
# a: Stage in local memory over `i_inner, j_inner`
