# Prefix sum in a single pass
# An inclusive scan that reads its input from memory once.
# Three launches total each block, total each section of 256 blocks, and scan the blocks
# side by side. Chained into one, the scan finds its block still in the cache.
each, lag = 15, 128
size = 256*each

knl = lp.make_kernel(
    [f"{{[a]: 0 <= {size}*a < n}}", f"{{[i]: 0 <= i < {size} and {size}*a + i < n}}",
     f"{{[s]: 0 <= s and {size}*256*(s + 1) < n}}", "{[j]: 0 <= j < 256}",
     f"{{[b]: 0 <= {size}*b < n}}", "{[p]: 0 <= p < b // 256}", "{[q]: 0 <= q < b mod 256}",
     f"{{[e]: 0 <= e < {size}}}", f"{{[f]: 0 <= f < {size} and {size}*b + f < n}}",
     f"{{[w, t, r, k, m]: 0 <= w < 8 and 0 <= t, r < 32 and 0 <= k, m < {each}}}",
     "{[u]: 0 <= u < t}", "{[v]: 0 <= v < w}"],
    f"""
    <> block_total[a] = sum(i, x[{size}*a + i])
    ... gbarrier
    <> section_total[s] = sum(j, block_total[256*s + j])
    ... gbarrier
    for b
        tile[e // {each}, e % {each}] = x[{size}*b + e] if {size}*b + e < n else 0
        <> sections = sum(p, section_total[p])
        <> before = sections + sum(q, block_total[256*(b // 256) + q])
        for w
            <> row_total[w, t] = sum(k, tile[32*w + t, k])
            <> warp_total[w] = sum(r, row_total[w, r])
            for t
                <> running = sum(u, row_total[w, u])  {{id=rows}}
                running = running + sum(v, warp_total[v]) + before
                for m
                    running = running + tile[32*w + t, m]
                    tile[32*w + t, m] = running
                end
            end
        end
        y[{size}*b + f] = tile[f // {each}, f % {each}]
    end
    """,
    [lp.GlobalArg("x, y", np.float32, shape="n"),
     # Rows of an odd length start in different banks of local memory.
     lp.TemporaryVariable("tile", np.float32, shape=(256, each)), ...],
    assumptions="n >= 1", seq_dependencies=True, name="scan",
    iname_slab_increments={"a": (0, 1), "b": (0, 1)})
knl = lp.tag_inames(knl, "a:g.0, s:g.0, b:g.0, w:l.1, t:l.0, r:l.0, k:unr, m:unr")
for iname in "ijpqef":
    knl = lp.split_iname(knl, iname, 256, outer_tag="unr_hint" if iname in "ief" else None)
    knl = lp.split_iname(knl, f"{iname}_inner", 32, outer_tag="l.1", inner_tag="l.0")

# A sum over the group is a tree in each warp, and then one over the 8 warps.
for iname in "ijpq":
    knl = lp.split_reduction_outward(knl, f"{iname}_inner_outer")
knl = lp.realize_reduction(knl, "rows", force_scan=True)
knl = ls.use_subgroups(knl)
knl = ls.use_subgroups(knl, "row_total")

# The scan of a block comes some turns after its total, so that it seldom has to wait.
knl = ls.chain_launches(knl, {"a": "a", "s": f"256*s + {255 + lag//2}", "b": f"b + {lag}"})
