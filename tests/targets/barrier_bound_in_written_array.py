# A loop that holds a barrier, whose bound comes from an array that the kernel also writes.
knl = lp.make_kernel(
    ["{[g, s, t]: 0 <= g < n and 0 <= s, t < 16}", "{[r]: 0 <= r < rounds}"],
    """
    for g
        <> rounds = 1 + pending[g] % 4  {id=count, dep=*}
        for r
            <> tile[s] = a[g, s] + r  {id=fill, dep=count}
            out[g, t] = out[g, t] + tile[15 - t]  {id=add, dep=fill}
        end
        pending[n + g] = rounds  {dep=add}
    end
    """,
    [lp.GlobalArg("pending", np.int32, shape="2*n"), ...],
    name="mirror_rounds")
knl = lp.add_dtypes(knl, {"a, out": np.float32})
knl = lp.set_temporary_address_space(knl, "tile", "local")
knl = lp.tag_inames(knl, {"g": "g.0", "s": "l.0", "t": "l.0"})
