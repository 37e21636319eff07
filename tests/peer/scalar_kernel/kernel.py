knl = lp.make_kernel("{:}", """
    <> disc = sqrt(b*b + 4*abs(a*c))
    root[0] = (-b + disc) / 2
    root[1] = (-b - disc) / 2
    """)
knl = lp.add_dtypes(knl, {"a,b,c": "float64"})
