# A bound in local memory that each round stores anew, while other work-items may still be in the loop that it ends.
knl = lp.make_kernel(
    ["{[g, r, t]: 0 <= g < n and 0 <= r < 3 and 0 <= t < 8}", "{[k]: 0 <= k < width}"],
    """
    for g, r
        <> width = 1 + widths[g, r] % 8  {id=width}
        out[g, r, t] = sum(k, k * a[g, t])  {dep=width}
    end
    """)
knl = lp.add_dtypes(knl, {"a, widths": np.int32})
knl = lp.set_temporary_address_space(knl, "width", "local")
knl = lp.tag_inames(knl, {"g": "g.0", "t": "l.0"})
