# Right
knl = lp.add_prefetch(knl, "a", ["i_inner", "j_inner"], default_tag="l.auto")

# Wrong: `a_fetch` is in private memory
knl = lp.add_prefetch(knl, "a", [], default_tag="l.auto")
