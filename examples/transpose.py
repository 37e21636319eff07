# Coalesced transposition
# A local tile lets both the reads and the writes run along rows.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    "out[i, j] = a[j, i]",
    [lp.GlobalArg("a, out", np.float32, shape="n, n"), ...],
    name="transpose", assumptions="n >= 1")

knl = lp.split_iname(knl, "j", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "i", 32, outer_tag="g.1")
knl = lp.split_iname(knl, "i_inner", 8, inner_tag="l.1")

# A column of the tile lies in one bank. Pad a_fetch in the Loops tab to mend that.
knl = lp.add_prefetch(knl, "a", "i_inner_outer, i_inner_inner, j_inner",
                      fetch_outer_inames="i_outer, j_outer",
                      default_tag="l.auto")
