# Five-point stencil
# Guards only at the edges, and many loads in flight.
# Each work-item takes 2 columns as a vector and walks down 4 rows; it loads them all before
# it computes, and each value that it loads serves three rows.
knl = lp.make_kernel(
    "{[i, j]: 1 <= i, j < n - 1}",
    "v[i, j] = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4*u[i, j]",
    [lp.GlobalArg("u, v", np.float32, shape="n, n"), ...],
    assumptions="n mod 2 = 0",
    name="stencil")
knl = lp.split_iname(knl, "j", 512, outer_tag="g.0", slabs=(1, 1))
knl = lp.split_iname(knl, "j_inner", 2, outer_tag="l.0", inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, outer_tag="g.1", inner_tag="ilp", slabs=(1, 1))
