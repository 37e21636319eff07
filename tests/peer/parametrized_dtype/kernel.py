import numpy as np
import pytest

import loopy as lp


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("width", "tag"), [(4, "unr"), (2, "ilp")])
def test_scale(ctx_factory, dtype, width, tag):
    prog = lp.make_kernel("{[k]: 0<=k<n}", "b[k] = a[k]**2 - a[k]", target=lp.PyOpenCLTarget())
    prog = lp.add_and_infer_dtypes(prog, dict(a=dtype))
    prog = lp.split_iname(prog, "k", width, inner_tag=tag, outer_tag="g.0")
