knl = lp.make_kernel("{[i]: 0<=i<n}", "r[i] = 3*p[i]**2 + 5*q[i]**2")
knl = lp.extract_subst(knl, "psq", "p[k]**2", parameters=("k",))
knl = lp.expand_subst(knl)
