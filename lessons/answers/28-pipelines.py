# Right
knl = lp.add_prefetch(knl, "x", "j_inner", default_tag="l.0")
knl = ls.pipeline(knl, "x_fetch", "j_outer", buffers=4)

# Wrong: is fetched 0 ahead
knl = lp.add_prefetch(knl, "x", "j_inner", default_tag="l.0")

# Wrong: is fetched 2 ahead
knl = lp.add_prefetch(knl, "x", "j_inner", default_tag="l.0")
knl = ls.pipeline(knl, "x_fetch", "j_outer", buffers=3)

# Wrong: changes the result
knl = lp.add_prefetch(knl, "x", "j_inner", default_tag="l.0")
knl = ls.pipeline(knl, "x_fetch", "j_outer", buffers=3, ahead=3)

# Wrong: It takes 1280
knl = lp.add_prefetch(knl, "x", "j_inner", default_tag="l.0")
knl = ls.pipeline(knl, "x_fetch", "j_outer", buffers=5)

# Right
knl = lp.add_prefetch(knl, "x", "j_inner", default_tag="l.auto")
knl = ls.pipeline(knl, "x_fetch", "j_outer", buffers=4, fetch_last=True)
