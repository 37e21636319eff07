# Skew, then tile
# Skewing makes it legal to tile a stencil across time.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[t, x]: 0 <= t < steps and 1 <= x < n - 1}",
    """
    for t
        for x
            u[x] = (u[x - 1] + u[x] + u[x + 1]) / 3
        end
    end
    """,
    [lp.GlobalArg("u", np.float32, shape="n"), ...],
    name="relax")

# Delete this line and write x for s below to see the tiles go wrong.
knl = lp.affine_map_inames(knl, "x", "s", "s = x + t")
knl = lp.split_iname(knl, "t", 4)
knl = lp.split_iname(knl, "s", 8)
knl = lp.prioritize_loops(knl, "t_outer, s_outer, t_inner, s_inner")
