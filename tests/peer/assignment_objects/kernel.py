from pymbolic import parse, var

i = var("i")
knl = lp.make_kernel(
    "{[i]: 0<=i<n}",
    [lp.Assignment("t", parse("x[i] * 3"), id="scale", temp_var_type=lp.Optional(None)),
     lp.Assignment(var("y")[i], var("t") + var("x")[i] ** 2 - 1, depends_on=frozenset({"scale"})),
     "z[i] = y[i] / 2"])
