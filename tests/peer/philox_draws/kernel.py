import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    for i
        <> key = make_uint2(i, 2026)
        <> counter = make_uint4(-1, -1 - i % 2, -1 - i % 3, 7)
        <> bits, counter = philox4x32(counter, key)
        <> uniform, counter = philox4x32_f32(counter, key)
        words[i, 0] = bits.s0 ^ bits.s1
        words[i, 1] = bits.s2 ^ bits.s3
        words[i, 2] = counter.s0 + 2*counter.s1 + 4*counter.s2 + 8*counter.s3
        points[i, 0] = uniform.s0 + uniform.s1
        points[i, 1] = uniform.s2 * uniform.s3
    end
    """,
    [lp.GlobalArg("words", np.uint32, shape="n, 3"), ...],
    seq_dependencies=True)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
