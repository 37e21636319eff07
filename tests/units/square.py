# Each of two warps squares a tile, in each iteration of `r`, where `condition` holds.
def square(rounds="2", condition="w >= 0"):
    knl = lp.make_kernel(f"{{[w, r, i, j, k, x, y]: 0 <= w < 2 and 0 <= r < {rounds} and 0 <= i, j, k, x, y < 16}}", f"""
        <float16> tile[x, y] = a[x, y]
        c[w, r, i, j] = sum(k, tile[i, k] * tile[k, j]) {{if={condition}}}""")
    knl = lp.add_dtypes(knl, {"a": np.float16, "c": np.float32})
    knl = lp.set_temporary_address_space(knl, "tile", "local")
    return ls.use_matrix_unit(lp.tag_inames(knl, "w:l.2"), "i", "j", "k")
