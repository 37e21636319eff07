# A 16-bit float is computed in float32, and rounded to the nearest at each assignment or cast. A tie goes to the even.
import ml_dtypes
import numpy as np
import loopy as lp

knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    short[i] = x[i]
    brain[i] = x[i]
    swapped[i] = h[i]
    counted[i] = k[i]
    once[i] = h[i]*g[i] + b[i]
    twice[i] = float16(h[i]*g[i]) + b[i]
    chosen[i] = h[i] if h[i] > b[i] else 2049
    tenth[i] = 0.1
    whole[i] = h[i]
    """,
    [lp.GlobalArg("x,chosen", np.float32, shape="n"),
     lp.GlobalArg("k,whole", np.int32, shape="n"),
     lp.GlobalArg("h,g,short,once,twice,tenth", np.float16, shape="n"),
     lp.GlobalArg("b,brain,swapped,counted", ml_dtypes.bfloat16, shape="n"), ...])
