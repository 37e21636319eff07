# A scan in four launches, in which every work-item would repeat the sums that have no local axis yet.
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
