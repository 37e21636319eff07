knl = lp.make_kernel("{[i, j, k]: 0<=i<n and 0<=j,k<3}", """
    some[i] = 1 if any(j, v[i, j] > 3) else 0
    every[i] = 1 if all(k, v[i, k] != 0) else 0
    """)
knl = lp.add_dtypes(knl, dict(v=np.int32))
