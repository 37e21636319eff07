# A float64 is rounded to float16 once. By way of float32, a number just past a tie would become one.
import numpy as np
import loopy as lp

knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    direct[i] = d[i]
    by_single[i] = float32(d[i])
    back[i] = float16(d[i])
    """,
    [lp.GlobalArg("d,back", np.float64, shape="n"), lp.GlobalArg("direct,by_single", np.float16, shape="n"), ...])
