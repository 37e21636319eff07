# An illegal fusion
# The second loop reads one element ahead of the first.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    """
    for i
        height[i] = 2 * level[i]  {id=scale}
    end
    for j
        slope[j] = height[j + 1] - height[j]  {dep=scale}
    end
    """,
    [lp.GlobalArg("height", np.float32, shape="n + 1"),
     lp.GlobalArg("level, slope", np.float32, shape="n"), ...],
    name="slopes")

knl = lp.rename_iname(knl, "j", "i", existing_ok=True)
