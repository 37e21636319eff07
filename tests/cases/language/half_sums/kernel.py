# A sum over float16 accumulates in float32. One by hand is rounded at each term, and stops growing at 2048.
import numpy as np
import loopy as lp

knl = lp.make_kernel(
    "{[i, k, j]: 0 <= i < n and 0 <= k, j < m}",
    """
    total[i] = sum(k, a[i, k]*scale)
    most[i] = max(k, a[i, k]) + steps[i % 3]
    for i
        <float16> acc = point[i].x {id=start}
        for j
            acc = acc + a[i, j] {id=add, dep=start}
        end
        by_hand[i] = acc {dep=add}
    end
    """,
    [lp.GlobalArg("a", np.float16, shape="n, m"), lp.ValueArg("scale", np.float16),
     lp.GlobalArg("point", np.dtype([("tag", np.int32), ("x", np.float16), ("y", np.float16)]), shape="n"),
     lp.TemporaryVariable("steps", initializer=np.array([0.1, -2, 1000], np.float16), read_only=True,
                          address_space=lp.AddressSpace.GLOBAL), ...])
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
