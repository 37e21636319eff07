# A 16-bit float is computed in float32, and rounded only at an assignment or a cast.
import ml_dtypes
import numpy as np
import loopy as lp

knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    swapped[i] = h[i]
    once[i] = h[i]*g[i] + b[i]
    twice[i] = float16(h[i]*g[i]) + b[i]
    chosen[i] = h[i] if h[i] > b[i] else 2049
    whole[i] = h[i]
    """,
    [lp.GlobalArg("chosen", np.float32, shape="n"),
     lp.GlobalArg("whole", np.int32, shape="n"),
     lp.GlobalArg("h,g,once,twice", np.float16, shape="n"),
     lp.GlobalArg("b,swapped", ml_dtypes.bfloat16, shape="n"), ...])
