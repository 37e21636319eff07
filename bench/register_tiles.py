# A matrix product with 8 x 8 register tiles, unrolled, which makes a great deal of code.
import loopy as lp
import numpy as np

knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k]*b[k, j])")
knl = lp.fix_parameters(lp.add_dtypes(knl, {"a,b": np.float32}), n=4096)
for iname, axis in [("i", 1), ("j", 0)]:
    knl = lp.split_iname(knl, iname, 128, outer_tag=f"g.{axis}")
    knl = lp.split_iname(knl, f"{iname}_inner", 16, outer_tag="ilp", inner_tag=f"l.{axis}")
knl = lp.split_iname(knl, "k", 16, inner_tag="unr")
for name, iname in [("a", "i"), ("b", "j")]:
    sweep = f"{iname}_inner_outer,{iname}_inner_inner,k_inner"
    knl = lp.add_prefetch(knl, name, sweep, fetch_outer_inames="i_outer,j_outer,k_outer", default_tag="l.auto")
