# A race
# A running total cannot be spread over work-items.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i]: 1 <= i < n}",
    """
    for i
        total[i] = total[i - 1] + x[i]
    end
    """,
    [lp.GlobalArg("total, x", np.float32, shape="n"), ...],
    name="running_total")

knl = lp.split_iname(knl, "i", 32)
knl = lp.tag_inames(knl, {"i_outer": "g.0", "i_inner": "l.0"})
