# Tiled matrix product
# Each work-group stages tiles of a and b in local memory.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < n}",
    "c[i, j] = sum(k, a[i, k] * b[k, j])",
    [lp.GlobalArg("a, b, c", np.float32, shape="n, n"), ...],
    name="matmul", assumptions="n >= 1")

tile = 16
knl = lp.split_iname(knl, "i", tile, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", tile, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", tile)

outer = "i_outer, j_outer, k_outer"
knl = lp.add_prefetch(knl, "a", ["i_inner", "k_inner"],
                      fetch_outer_inames=outer, default_tag="l.auto")
knl = lp.add_prefetch(knl, "b", ["k_inner", "j_inner"],
                      fetch_outer_inames=outer, default_tag="l.auto")
