# A table that is longer than WGSL promises a constructor.
knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    "out[i] = table[pick[i] % 3000]",
    [lp.TemporaryVariable("table", initializer=np.arange(3000, dtype=np.float32), shape=lp.auto,
                          read_only=True, address_space=lp.AddressSpace.GLOBAL), ...],
    name="look_up")
knl = lp.add_dtypes(knl, {"pick": np.int32})
