knl = lp.make_kernel(
    "{[i]: 0<=i<n}",
    """
    for i
        with {id_prefix=stage}
            <> lo = x[i] - 1
            <> hi = x[i] + 1
        end
        with {dep=stage*, tags=final}
            prod[i] = lo*hi
            gap[i] = hi - lo
        end
    end
    """)
knl = lp.tag_instructions(knl, "checked", "writes:gap")
