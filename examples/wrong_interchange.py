# An illegal interchange
# Each cell needs its upper-right neighbour, which now comes too late.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i, j]: 1 <= i < n and 0 <= j < n - 1}",
    """
    for i
        for j
            a[i, j] = a[i, j] + a[i - 1, j + 1]
        end
    end
    """,
    [lp.GlobalArg("a", np.float32, shape="n, n"), ...],
    name="drift")

knl = lp.prioritize_loops(knl, "j, i")
