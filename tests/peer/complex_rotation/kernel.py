knl = lp.make_kernel("{[i]: 0<=i<n}", """
    <> turned = z[i] * exp(1j*angle[i])
    re[i] = real(turned)
    w[i] = conj(turned) / (2 + abs(z[i]))
    """)
knl = lp.add_and_infer_dtypes(knl, {"z": np.complex128, "angle": np.float64})
