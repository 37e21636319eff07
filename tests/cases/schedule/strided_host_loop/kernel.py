# The host's loop takes t = 1, 4, 7, and each step reverses the array through a second one.
knl = lp.make_kernel(["{[t]: 0 <= t < 8 and t mod 3 = 1}", "{[i]: 0 <= i < n}"], """
    for t
        <> spare[i] = a[n - 1 - i] + t
        ... gbarrier
        a[i] = spare[i]
        ... gbarrier
    end
    """, seq_dependencies=True)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
