# Matrix product on a CPU core
# A packed panel, and a block of vector registers.
# A panel of b is copied so that it is contiguous and stays in the cache, and a block of
# results stays in vector registers while k runs.
rows, columns = 4, 64

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < n}",
    "c[i, j] = sum(k, a[i, k] * b[k, j])",
    assumptions="n >= 64 and n mod 64 = 0",
    name="matmul")
knl = lp.add_dtypes(knl, {"a, b": np.float32})
knl = lp.split_iname(knl, "j", columns, inner_tag="ilp.seq")
knl = lp.split_iname(knl, "i", rows, inner_tag="ilp")
knl = lp.add_prefetch(knl, "b", "k, j_inner", default_tag=None)
