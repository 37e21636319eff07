# One work-item stores a bound in local memory, and all of them read it.
knl = lp.make_kernel(
    ["{[g, t]: 0 <= g < n and 0 <= t < 64}", "{[k]: 0 <= k < width}"],
    """
    for g
        <> width = 1 + widths[g] % 8  {id=width}
        out[g, t] = sum(k, k * a[g, t])  {dep=width}
    end
    """,
    name="shared_width")
knl = lp.add_dtypes(knl, {"a, widths": np.int32})
knl = lp.set_temporary_address_space(knl, "width", "local")
knl = lp.tag_inames(knl, {"g": "g.0", "t": "l.0"})
