inner = lp.make_function("{[i]: 0<=i<4}", "y[i] = x[i] + 1", name="bump")
middle = lp.make_function("{[i]: 0<=i<3}", "y[i, :] = bump(x[i, :])",
                          [lp.GlobalArg("x, y", shape=(3, 4))], name="bump_rows")
knl = lp.make_kernel("{:}", "out[:, :] = bump_rows(a[:, :])", [lp.GlobalArg("a, out", np.int32, shape=(3, 4))])
for callee in (middle, inner):
    knl = lp.merge([knl, callee])
for name in ["bump_rows", "bump"]:
    knl = lp.inline_callable_kernel(knl, name)
