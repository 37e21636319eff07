knl = lp.make_kernel("{[i]: 0<=i<8}", """
    <> t = 2*x[i] {id=w}
    y[i] = t + 1 {id=r, dep=w}
    """)
knl = lp.privatize_temporaries_with_inames(knl, {"i"})
knl = lp.duplicate_inames(knl, ["i"], within="id:r", tags={"i": "unr"})
