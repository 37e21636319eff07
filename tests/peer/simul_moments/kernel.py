knl = lp.make_kernel("{[i]: 0<=i<n}", """
    m1 = simul_reduce(sum, i, x[i])
    m2 = simul_reduce(sum, i, x[i]**2)
    """)
