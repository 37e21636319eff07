# Each iteration adds three terms, and the first has none: y[r, i] = a[r, :3*i].sum().
knl = lp.make_kernel(["{[i, r]: 0 <= i < n and 0 <= r < m}", "{[j]: 0 <= j < 3*i}"], "y[r, i] = sum(j, a[r, j])",
                     [lp.GlobalArg("a", np.int32, shape="m, 3*n"), ...])
knl = lp.realize_reduction(knl, force_scan=True)
