knl = lp.make_kernel(
    "{[i, j, k, l]: 0<=i,j,k,l<6}",
    """
    first[i] = x[i] + 1
    y[j] = first[5 - j]
    second[k] = x[k] * 2
    z[l] = second[5 - l]
    """,
    [lp.TemporaryVariable(name, np.float32, shape=(6,), base_storage="pool", address_space=lp.AddressSpace.PRIVATE)
     for name in ("first", "second")] + [...], seq_dependencies=True)
knl = lp.allocate_temporaries_for_base_storage(knl)
