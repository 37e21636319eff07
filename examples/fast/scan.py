# Prefix sum
# An inclusive scan in four launches.
# It reads the input twice: once for the total of each block, and once more, when the
# total before each block is known, to scan the blocks side by side.
items, each = 256, 8
size = items*each

knl = lp.make_kernel(
    [f"{{[a, i]: 0 <= {size}*a < n and 0 <= i < {size}}}",
     f"{{[s, j]: 0 <= 256*s <= j < 256*s + 256 and {size}*j < n}}",
     f"{{[c]: 0 <= {size}*c < n}}", "{[p]: 0 <= p < c // 256}", "{[q]: 256*(c // 256) <= q < c}",
     f"{{[b, e, f, t, k, m]: 0 <= {size}*b < n and 0 <= e, f < {size} and 0 <= t < {items} and 0 <= k, m < {each}}}",
     "{[u]: 0 <= u < t}"],
    f"""
    <> block_total[a] = sum(i, x[{size}*a + i])
    ... gbarrier
    <> section_total[s] = sum(j, block_total[j])
    ... gbarrier
    <> before[c] = sum(p, section_total[p]) + sum(q, block_total[q])
    ... gbarrier
    for b
        tile[e // {each}, e % {each}] = x[{size}*b + e]
        for t
            <> row_total[t] = sum(k, tile[t, k])
            <> running = before[b] + sum(u, row_total[u])  {{id=rows}}
            for m
                running = running + tile[t, m]
                tile[t, m] = running
            end
        end
        y[{size}*b + f] = tile[f // {each}, f % {each}]
    end
    """,
    [lp.GlobalArg("x, y", np.float32, shape="n"),
     # One spare column keeps the rows in different banks of local memory.
     lp.TemporaryVariable("tile", np.float32, shape=(items, each + 1)), ...],
    assumptions=f"n >= {size} and n mod {size} = 0", seq_dependencies=True, name="scan")
for iname in "i", "e", "f":
    knl = lp.split_iname(knl, iname, items, outer_tag="unr", inner_tag="l.0")
knl = lp.split_iname(knl, "c", 256, outer_tag="g.0", inner_tag="l.0")
knl = lp.tag_inames(knl, "a:g.0, s:g.0, j:l.0, b:g.0, t:l.0, k:unr, m:unr")
knl = lp.realize_reduction(knl, "rows", force_scan=True)
