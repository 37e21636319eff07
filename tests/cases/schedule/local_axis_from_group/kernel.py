# The local iname starts where its group does: y[g] = a[4*g:4*g + 4].sum().
knl = lp.make_kernel("{[g, j]: 0 <= 4*g <= j < 4*g + 4 and j < n}", "y[g] = sum(j, a[j])",
                     [lp.GlobalArg("a", np.int32, shape="n"), ...])
knl = lp.tag_inames(knl, "g:g.0, j:l.0")
