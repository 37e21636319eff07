knl = lp.make_kernel(
    "{[i]: 0<=i<n}",
    """
    <> stage[i] = x[i] + 1
    ... gbarrier
    y[i] = stage[n - 1 - i]
    """, seq_dependencies=True)
knl = lp.set_temporary_address_space(knl, "stage", lp.AddressSpace.GLOBAL)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
