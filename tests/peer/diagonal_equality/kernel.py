knl = lp.make_kernel("{[i, j]: 0<=i<n and j = n - 1 - i}", "anti[i] = a[i, j]",
                     [lp.GlobalArg("a", np.int32, shape=("n", "n")), ...])
