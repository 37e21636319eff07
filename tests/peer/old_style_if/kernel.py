knl = lp.make_kernel("{[i]: 0<=i<n}", "y[i] = if((x[i] < 0) or (i <= 2), -x[i], x[i] + (1 if i % 2 == 1 else 0))")
