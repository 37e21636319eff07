# A 16-bit float is rounded to the nearest at each assignment. A tie goes to the even.
import ml_dtypes
import numpy as np
import loopy as lp

knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    short[i] = x[i]
    brain[i] = x[i]
    counted[i] = k[i]
    tenth[i] = 0.1
    """,
    [lp.GlobalArg("x", np.float32, shape="n"),
     lp.GlobalArg("k", np.int32, shape="n"),
     lp.GlobalArg("short,tenth", np.float16, shape="n"),
     lp.GlobalArg("brain,counted", ml_dtypes.bfloat16, shape="n"), ...])
