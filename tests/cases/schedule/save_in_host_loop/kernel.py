# One private value crosses a barrier in each time step, and another gathers over all of them.
knl = lp.make_kernel(["{[i]: 0 <= i < n}", "{[t]: 0 <= t < 3}"], """
    for i
        <int32> gathered = 0
        for t
            <> other = a[n - 1 - i]
            gathered = gathered + other
            ... gbarrier
            a[i] = other + t
            ... gbarrier
        end
        total[i] = gathered
    end
    """, seq_dependencies=True)
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
knl = lp.save_and_reload_temporaries(knl)
