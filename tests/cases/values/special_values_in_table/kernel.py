# A table's NaN and infinities reach the output, as do those that a statement spells.
import numpy as np
import loopy as lp

marks = np.array([1, np.nan, np.inf, -np.inf], np.float32)
knl = lp.make_kernel(
    "{[i]: 0 <= i < 4}",
    ["scaled[i] = mark[i]*gain[i]", "capped[i] = -inf if i == 3 else minimum(inf, gain[i])"],
    [lp.TemporaryVariable("mark", initializer=marks, read_only=True),
     lp.GlobalArg("gain,scaled,capped", np.float32, shape=(4,))])
