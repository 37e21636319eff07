# A local array is read by other work-items after a global barrier: y[g, v] = 2*a[g, 7 - v].
knl = lp.make_kernel("{[g, u, v]: 0 <= g < n and 0 <= u, v < 8}", """
    for g
        <> t[u] = 2*a[g, u]
        ... gbarrier
        y[g, v] = t[7 - v]
    end
    """, seq_dependencies=True)
knl = lp.tag_inames(knl, "g:g.0, u:l.0, v:l.0")
knl = lp.save_and_reload_temporaries(knl)
