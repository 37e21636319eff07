knl = lp.make_kernel(
    "{ [i]: 0<=i<n }",
    """
    for i
        # Three classes of remainder.
        if i % 3 == 0
            g[i] = 10 + k[i]
        elif i % 3 == 1 and k[i] > 0
            g[i] = k[i] // 2
        else
            g[i] = -k[i] % 4
        end
    end
    """, seq_dependencies=True)
knl = lp.add_dtypes(knl, {"k": np.int32})
