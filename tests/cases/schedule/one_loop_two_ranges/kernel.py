# Fused loops whose lengths are unrelated each keep their own.
knl = lp.make_kernel(["{[i]: 0 <= i < n}", "{[j]: 0 <= j < m}"], ["x[i] = 2*a[i]", "y[j] = 3*b[j]"])
knl = lp.rename_iname(knl, "j", "i", existing_ok=True)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0")
