from loopy import GlobalArg, ValueArg, auto, make_kernel, prioritize_loops, split_iname
from numpy import float32, int32

knl = make_kernel(
    "[n, m] -> {[i, j]: 0 <= i < n and 0 <= j < m}",
    "t[j, i] = s[i, j]",
    kernel_data=[GlobalArg("s", float32, shape=auto, order="F"), GlobalArg("t", float32, shape=auto), ValueArg("n,m", int32)])
for iname, size in {"i": 4, "j": 2}.items():
    knl = split_iname(knl, iname, size)
knl = prioritize_loops(knl, "i_outer,j_outer,i_inner,j_inner")
