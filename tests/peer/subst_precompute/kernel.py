knl = lp.make_kernel(
    "{[i]: 0<=i<n}",
    """
    flux(k) := 0.5*u[k]**2
    rate[i] = (flux(i+2) - flux(i)) / h
    """, [lp.ValueArg("h", np.float32), ...])
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.0")
knl = lp.precompute(knl, "flux", "i_inner", fetch_bounding_box=True, default_tag="l.auto")
