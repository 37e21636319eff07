# sizes: nsteps=3
knl = lp.make_kernel(
    "{[t, i]: 0<=t<nsteps and 1<=i<n-1}",
    """
    for t
        new[i] = (u[i-1] + u[i+1]) / 2
        ... gbarrier
        u[i] = new[i]
        ... gbarrier
    end
    """, [lp.GlobalArg("u, new", np.float32, shape="n"), ...], seq_dependencies=True)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
