# A group shares one row, whose length is data, through a local tile: y[r, l] = (l + 1)*a[start[r]:start[r + 1]].sum().
knl = lp.make_kernel(["{[r, l]: 0 <= r < n and 0 <= l < 4}", "{[j]: low <= j < high}", "{[m]: 0 <= m < 4}"], """
    for r
        <> low = start[r]
        <> high = start[r + 1]
        <int32> total = 0  {inames=r:l}
        for j
            <> shared[m] = (4 - m)*a[j]
            total = total + shared[3 - l]
        end
        y[r, l] = total
    end
    """, [lp.GlobalArg("a", np.int32, shape="count"), lp.GlobalArg("start", np.int32, shape="n + 1"), ...],
    seq_dependencies=True)
knl = lp.tag_inames(knl, "r:g.0, l:l.0, m:l.0")
