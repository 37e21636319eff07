# Two private arrays that pass, together, what WGSL promises a function.
knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i < n and 0 <= j, k < 1500}",
    """
    for i
        <> p[j] = a[i, j] + 1
        <> q[j] = a[i, j] * 2
        out[i, k] = p[1499 - k] * q[k]
    end
    """, name="two_rows")
knl = lp.add_dtypes(knl, {"a": np.float32})
knl = lp.tag_inames(knl, {"i": "g.0"})
