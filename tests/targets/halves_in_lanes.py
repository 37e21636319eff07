# `vec` loops that copy 16-bit floats, round to them and widen them, in each kind of memory.
knl = lp.make_kernel(
    "{[g, t, v]: 0 <= g < n and 0 <= t < 4 and 0 <= v < 8}",
    """
    <float16> tile[t, v] = h[g, t, v] {id=fetch}
    <bfloat16> own[v] = x[g, t, v]
    turned[g, t, v] = tile[3 - t, v] {dep=fetch}
    wide[g, t, v] = exp(h[g, t, v])*own[v] + x[g, t, v]
    brain[g, t, v] = brain[g, t, v] + (h[g, t, v] if v < 5 else 0.1)
    flat[g, t, v] = 1.5
    """,
    [lp.GlobalArg("h,turned,flat", np.float16, shape="n, 4, 8"), lp.GlobalArg("brain", "bfloat16", shape="n, 4, 8"),
     lp.GlobalArg("x,wide", np.float32, shape="n, 4, 8"), ...])
knl = lp.set_temporary_address_space(knl, "own", "private")
knl = lp.tag_inames(knl, "g:g.0, t:l.0, v:vec")
