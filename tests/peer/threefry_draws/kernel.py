import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i, j]: 0 <= i < n and 0 <= j < 3}",
    """
    for i
        <> key = make_uint4(i, 5, 70000, -3)
        <> counter = make_uint4(-2, i, 0, 0)
        for j
            <> uniform, counter = threefry4x32_f64(counter, key)
            points[i, j, 0] = uniform.s0
            points[i, j, 1] = uniform.s1 + 2*uniform.s2 + 4*uniform.s3
        end
        <> bits, counter = threefry4x32(counter, key)
        words[i] = bits.s0 ^ bits.s1 ^ bits.s2 ^ bits.s3
    end
    """,
    seq_dependencies=True)
