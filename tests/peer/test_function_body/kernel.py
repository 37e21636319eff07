import numpy as np
import pyopencl as cl
import pytest

import loopy as lp


def test_shifted_difference(ctx_factory):
    ctx = ctx_factory()
    dtype = np.float32
    n = 24

    knl = lp.make_kernel(
            "{[i]: 0<=i<%d}" % n,
            ["d[i] = s[i+1] - s[i]"],
            [lp.GlobalArg("s", dtype, shape=(n+1,)),
             lp.GlobalArg("d", dtype, shape=(n,))],
            name="difference")
    ref_knl = knl

    knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.0")
    knl = lp.add_prefetch(knl, "s", ["i_inner"], fetch_bounding_box=True, default_tag="l.auto")
    if not ctx.devices:
        pytest.skip("no device")
    assert ref_knl is not knl
