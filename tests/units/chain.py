# Two products, of which the first gives the rows of the second. `turn` moves those rows on by so many columns.
def chain(unit, turn=0):
    knl = lp.make_kernel("{[i, j, k, m, d]: 0 <= i < 64 and 0 <= j, m < 32 and 0 <= k, d < 16}", f"""
        <float16> p[i, (j + {turn}) % 32] = sum(k, a[i, k] * b[j, k])
        c[i, d] = sum(m, p[i, m] * v[d, m])""")
    knl = lp.add_dtypes(knl, {"a, b, v": np.float16, "c": np.float32})
    knl = lp.split_iname(knl, "i", 16, outer_iname="warp", outer_tag="l.2", inner_iname="i")
    for name, swept in [("a", "warp, i, k"), ("b", "j, k"), ("v", "d, m")]:
        knl = lp.add_prefetch(knl, name, swept, default_tag=None, temporary_address_space="local")
        knl = lp.split_iname(knl, f"{name}_dim_0", 8, inner_tag="l.1")
        knl = lp.split_iname(knl, f"{name}_dim_1", 4, inner_tag="l.0")
        knl = lp.split_array_axis(knl, f"{name}_fetch", 1, 8)
        knl = lp.tag_array_axes(knl, f"{name}_fetch", "N1, N2, N0")
    return ls.use_matrix_unit(knl, "i", "j, d", "k, m", unit)
