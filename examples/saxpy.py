# A first kernel
# One loop, strip-mined and spread over work-groups.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    "y[i] = alpha * x[i] + y[i]",
    name="saxpy")
knl = lp.add_dtypes(knl, {"alpha, x, y": np.float32})

knl = lp.split_iname(knl, "i", 64)
knl = lp.tag_inames(knl, {"i_outer": "g.0", "i_inner": "l.0"})
