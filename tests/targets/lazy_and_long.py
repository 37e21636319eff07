# Conditionals that guard loads, wherever they stand; constants with no finite value; and a very long sum.
terms = " + ".join(f"{k}*x[i]" for k in range(150))
knl = lp.make_kernel(
    ["{[i]: 0 <= i < n}", "{[j]: 0 <= j < i}"],
    f"""
    nested[i] = 1 + (x[i - 1] if i > 0 else x[i + 1] if i + 1 < n else 0)
    either[i] = i == 0 or (x[i - 1] if i > 1 else x[0]) > 0.5
    indexed[i] = x[(i - 1 if x[i] > 0.5 else i) if i > 0 else 0]
    dead[i] = x[i] / 0.0 + sqrt(-1.0) + log(0.0) if i > n else 3.4028235e38
    least[i] = min(x[i], min(j, x[j]))
    long[i] = {terms}
    """,
    [lp.GlobalArg("x", np.float32, shape="n"), lp.GlobalArg("dead", np.float32, shape="n"), ...],
)
