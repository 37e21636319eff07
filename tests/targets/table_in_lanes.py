# Lanes that read neighbouring entries of a table.
knl = lp.make_kernel(
    "{[i]: 0 <= i < 8}",
    "out[i] = table[i] * a[i]",
    [lp.TemporaryVariable("table", initializer=np.arange(8, dtype=np.float32), shape=lp.auto,
                          read_only=True, address_space=lp.AddressSpace.GLOBAL), ...])
knl = lp.add_dtypes(knl, {"a": np.float32})
knl = lp.split_iname(knl, "i", 4, inner_tag="vec")
