# A loop that holds a barrier, whose bound lies in local memory.
knl = lp.make_kernel(
    ["{[g, s, t]: 0 <= g < n and 0 <= s, t < 16}", "{[r]: 0 <= r < rounds}"],
    """
    for g
        <> rounds = 1 + counts[g] % 4  {id=count}
        for r
            <> tile[s] = a[g, s] + r  {id=fill, dep=count}
            out[g, t] = out[g, t] + tile[15 - t]  {dep=fill}
        end
    end
    """,
    name="mirror_rounds")
knl = lp.add_dtypes(knl, {"a, out": np.float32, "counts": np.int32})
knl = lp.set_temporary_address_space(knl, "tile, rounds", "local")
knl = lp.tag_inames(knl, {"g": "g.0", "s": "l.0", "t": "l.0"})
