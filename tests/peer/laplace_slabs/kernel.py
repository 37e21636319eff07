knl = lp.make_kernel(
    "{[i,j]: 0<=i,j<n}",
    """
    u_at(p, q) := u[p + 1, q + 1]
    lap[i, j] = -4*u_at(i, j) + u_at(i-1, j) + u_at(i+1, j) + u_at(i, j-1) + u_at(i, j+1)
    """)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.1", inner_tag="l.1", slabs=(1, 1))
knl = lp.split_iname(knl, "j", 4, outer_tag="g.0", inner_tag="l.0", slabs=(0, 1))
