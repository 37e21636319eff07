knl = lp.make_kernel("{[i, l]: 0<=i<n and 0<=l<4}", """
    <> lanes[l] = 2*x[i, l]
    y[i, l] = lanes[l] + 1
    """)
knl = lp.add_and_infer_dtypes(knl, {"x": np.float32})
knl = lp.tag_array_axes(knl, "lanes", "vec")
knl = lp.tag_inames(knl, {"l": "vec", "i": "g.0"})
