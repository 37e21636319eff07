# Ten times the usual script: 200 statements in 50 loop nests, and 100 steps.
import loopy as lp

nests = range(50)
knl = lp.make_kernel(
    [f"{{[i{k}, j{k}]: 0 <= i{k}, j{k} < n}}" for k in nests],
    "".join(
        f"""
        <> s{k} = 2*a{k}[i{k}, j{k}]
        <> t{k} = s{k} + x[j{k}]
        b{k}[i{k}, j{k}] = s{k}*t{k}
        a{k + 1}[i{k}, j{k}] = b{k}[i{k}, j{k}] - t{k}
        """
        for k in nests
    ),
)
for k in nests:
    knl = lp.split_iname(knl, f"j{k}", 4)
    knl = lp.prioritize_loops(knl, f"j{k}_outer, i{k}, j{k}_inner")
