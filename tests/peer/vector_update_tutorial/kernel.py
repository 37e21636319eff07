import numpy as np
import pyopencl as cl
import pyopencl.array

import loopy as lp
from loopy.version import LOOPY_USE_LANGUAGE_VERSION_2018_2  # noqa: F401

ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)

n = 3 * 7
level = cl.array.arange(queue, n, dtype=np.float32)

knl = lp.make_kernel(
        "{ [i]: 0<=i<n }",
        "gain[i] = 3*level[i] + 1")
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.0")

evt, (gain,) = knl(queue, level=level)
knl = lp.add_and_infer_dtypes(knl, {"level": np.dtype(np.float32)})
print(lp.generate_code_v2(knl).device_code())
