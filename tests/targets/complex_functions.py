# Every operation on complex numbers, alone and beside reals.
values = [f"{f}(z[i])" for f in "abs real imag conj sqrt exp log sin cos tan sinh cosh tanh".split()]
values += [f"z[i] {op} w[i]" for op in "+ - * / ** == !=".split()]
values += [f"z[i] {op} x[i]" for op in "+ - * / **".split()] + [f"x[i] {op} z[i]" for op in "+ - * /".split()]
values += ["-z[i]", "z[i]**2", "z[i]**-3", "z[i] * 2j - (1 - 0.5j)", "z[i] if w[i] else x[i]", "z[i] * i"]
knl = lp.make_kernel("{[i]: 0 <= i < n}", [f"out[{k}, i] = {value}" for k, value in enumerate(values)])
knl = lp.add_dtypes(knl, {"z, w, out": np.complex64, "x": np.float32})
