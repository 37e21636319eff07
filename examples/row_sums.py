# Reduction in a work-group
# Work-items sum a share of each row, then combine in a tree.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i, k]: 0 <= i < m and 0 <= k < n}",
    "total[i] = sum(k, a[i, k])",
    [lp.GlobalArg("a", np.float32, shape="m, n"), ...],
    name="row_sums", assumptions="m >= 1 and n >= 1")

knl = lp.tag_inames(knl, {"i": "g.0"})
knl = lp.split_iname(knl, "k", 32)
knl = lp.split_reduction_outward(knl, "k_inner")
knl = lp.tag_inames(knl, {"k_inner": "l.0"})
