def line(statements, *arguments):
    return lp.make_kernel("{[i]: 0 <= i < n}", statements, [*arguments, ...])

def rows(statements, *arguments):
    return lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 4}", statements, [*arguments, ...])

def typed(knl, **types):
    return lp.add_dtypes(knl, types)

def calling(statements, callee, *arguments):
    return lp.merge([rows(statements, *arguments), callee])

def function(statements, *arguments, **keywords):
    return lp.make_function("{[k]: 0 <= k < 4}", statements, list(arguments), name="f", **keywords)

def scalar(name, dtype):
    return lp.GlobalArg(name, dtype, shape=())

def four(name, dtype=None, **keywords):
    return lp.GlobalArg(name, dtype, shape=(4,), **keywords)

def summed(term, total="<> t"):
    return rows("for i\n%s = 0 {id=zero}\nt = t + %s {id=add, dep=zero}\ny[i] = t {dep=add}\nend" % (total, term))

## a precomputed sum of bytes is not cut
# exact
# gives: y int32 100 101 102
knl = line(["<int8> b[i] = 100 + i", "f(p) := b[p] + b[p]", "y[i] = f(i) // 2"], lp.GlobalArg("y", np.int32, shape="n"))
knl = lp.precompute(knl, "f")

## what reads a precomputed value infers the type that it did
# exact
# gives: y int8
knl = typed(lp.precompute(line(["f(p) := x[p] + x[p]", "y[i] = f(i)"]), "f"), x=np.int8)

## a precomputed literal keeps single precision
# exact
# code: float f_0
knl = lp.precompute(line(["f(p) := 0.1*x[p]", "y[i] = f(i)*x[i]"]), "f")
knl = typed(knl, x=np.float32, y=np.float32)

## and double precision, for a target that has it
# exact
# code: double f_0
knl = lp.precompute(line(["f(p) := 0.1*x[p]", "y[i] = f(i)*x[i]"]), "f")
knl = typed(knl, x=np.float32, y=np.float64)

## a precomputed quotient has the precision of what stands beside it
# exact
# code: double f_0
knl = lp.precompute(line(["f(p) := 1/(p + 3)", "y[i] = f(i)*x[i]"]), "f")
knl = typed(knl, x=np.float64, y=np.float32)

## one precomputed value that is made of another
# exact
knl = rows(["f(p) := 0.1*x[p]", "g(p) := f(p) + f(p + 1)", "y[i] = sum(j, g(i + j)*0.3)"])
knl = typed(lp.precompute(lp.precompute(knl, "g", "j"), "f", "p"), x=np.float32, y=np.float32)

## a precomputed term of a reduction that is realised before the types are given
# exact
knl = lp.reduction_arg_to_subst_rule(rows("y[i] = max(j, 0.1*x[i + j])"), "j")
knl = typed(lp.realize_reduction(lp.precompute(knl, "red_j_arg", "j")), x=np.int8, y=np.float32)

## a precomputed iname stays an int32 beside a wide size
# exact
knl = lp.make_kernel("{[i]: n <= i < n + 4}", ["f(p) := p*x[p - n]", "y[i - n] = f(i)*x[i - n]"], [lp.ValueArg("n", np.int64), ...])
knl = lp.precompute(knl, "f", "i")

## a rule keeps the rounding of a declared temporary
# exact
knl = typed(line(["<float32> t = x[i]/3", "y[i] = 3*t"]), x=np.float64)
knl = lp.assignment_to_subst(knl, "t")

## a rule keeps the wrapping of a temporary whose type comes later
# exact
knl = lp.assignment_to_subst(line(["<> t = x[i]*x[i]*x[i]*x[i]*x[i]", "y[i] = t // 2"]), "t")
knl = typed(knl, x=np.int8, y=np.int32)

## a rule keeps the double precision of an open temporary
# exact
knl = lp.assignment_to_subst(line(["<> t = 0.1*x[i]", "y[i] = t*t - x[i]"], lp.GlobalArg("y", np.float32, shape="n")), "t")

## a constant in a rule does not become unsigned
# exact
# gives: y int64 -5 -4
knl = line(["<> c = 5", "y[i] = uint32(i) - c"], lp.GlobalArg("y", np.int64, shape="n"))
knl = lp.assignment_to_subst(knl, "c")

## a rule's index is an int32
# exact
knl = lp.make_kernel(["{[k]: 0 <= k < 4}", "{[i]: 0 <= i < n}"], ["<> t[k] = uint32(1) - k", "y[i] = t[3]"])
knl = lp.assignment_to_subst(knl, "t")

## a rule does not simplify a value that wraps
# exact
knl = lp.assignment_to_subst(line(["<> t = 2000000000*i // 4", "y[i] = t"]), "t")

## an index that was a temporary is affine
# makes: x_fetch[4]
knl = lp.assignment_to_subst(rows(["<> k = i + j", "y[i, j] = x[k]"], lp.GlobalArg("x", shape="n + 3")), "k")
knl = lp.add_prefetch(knl, "x", "j")

## what a callee assigns is no rule
# refused: a call of a kernel
knl = calling(["<> t = f(i)", "y[i] = t"], function("r = 2*v", scalar("r", np.int32), lp.ValueArg("v")))
knl = lp.assignment_to_subst(knl, "t")

## an accumulator that is made before the types are given
# exact
# gives: y int8
# code: int acc_j
knl = typed(lp.realize_reduction(rows("y[i] = sum(j, x[i, j]*x[i, j])")), x=np.int8)

## and one with a literal
# exact
# code: float acc_j
knl = typed(lp.realize_reduction(rows("y[i] = sum(j, 0.1*x[i, j])")), x=np.float32, y=np.float32)

## and those of an extremum
# exact
# gives: y uint8
knl = lp.realize_reduction(rows(["y[i], z[i] = argmin(j, x[i, j], j)", "w[i] = max(j, x[i, j])", "v[i] = any(j, x[i, j])"]))
knl = typed(knl, x=np.uint8)

## a buffer has the type that its array gets later
# exact
knl = lp.buffer_array(rows("y[i] = y[i] + x[i, j]/3"), "y", [])
knl = typed(knl, x=np.float64, y=np.float32)

## plain formulas for a buffer ask for nothing new
# verdict: preserves
knl = lp.buffer_array(rows("y[i] = y[i] + x[i, j]"), "y", [], init_expression="base", store_expression="buffer")

## a buffer cannot serve an offset
# refused: linear subscript
knl = line("y[i] = y[[i]] + 1", lp.GlobalArg("y", shape="n"))
knl = lp.buffer_array(knl, "y", [])

## indexof stays with its array
# exact
knl = lp.add_prefetch(rows("y[i, j] = x[i, j] + indexof(x[i, j])"), "x", "j")
knl = lp.buffer_array(lp.extract_subst(knl, "f", "x[p, q]", "p, q"), "x", [])

## a fixed size keeps its width
# gives: y int64 0 10000000000
knl = lp.fix_parameters(line("y[i] = i*k*100000", lp.ValueArg("k", np.int64)), k=100000)

## a fixed size wraps as it did
# gives: y int32 1410065408
knl = lp.fold_constants(lp.fix_parameters(line("y[i] = k*k", lp.ValueArg("k", np.int32)), k=100000))

## a fixed size is rounded with a literal as it was
# verdict: preserves
# gives: y float32 0.90000004
knl = lp.fix_parameters(line("y[i] = k*0.3", lp.ValueArg("k", np.int32), lp.GlobalArg("y", np.float32, shape="n")), k=3)

## a fixed unsigned size
# gives: y uint32 4294967295
knl = lp.fix_parameters(line("y[i] = k - 4", lp.ValueArg("k", np.uint32)), k=3)

## a fixed wide size still bounds loops and arrays
# makes: x[n,4] x_fetch[4]
knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < k}", "y[i, j] = x[i, k - 1 - j]", [lp.ValueArg("k", np.int64), ...])
knl = lp.add_prefetch(lp.tag_inames(lp.fix_parameters(knl, k=4), "j:unr"), "x", "j")

## a template finds a fixed size
# makes: f(p):=
knl = lp.fix_parameters(line("y[i] = x[i]/k", lp.ValueArg("k", np.int32)), k=3)
knl = lp.extract_subst(knl, "f", "x[p]/3", "p")

## a size must hold its value
# refused: of type uint8
knl = lp.fix_parameters(line("y[i] = k", lp.ValueArg("k", np.uint8)), k=300)

## an iname stays an int32 when a wide size shifts it
# exact
knl = line("y[i] = i*x[i]*x[i]", lp.ValueArg("n", np.int64), lp.GlobalArg("y", np.float32, shape="n"))
knl = lp.affine_map_inames(knl, "i", "k", "k = n - i")

## and when it is put on an axis
# exact
knl = lp.make_kernel("{[i]: n <= i < n + 4}", "y[i - n] = i*x[i - n]*x[i - n]", [lp.ValueArg("n", np.int64), ...])
knl = lp.tag_inames(knl, "i:g.0")

## an index that wraps is not simplified
# exact
knl = lp.simplify_indices(line("y[i] = x[(1500000000*i // 3) % 8]", lp.GlobalArg("x", shape=8)))

## a size may get its type later
# verdict: preserves
# gives: y int64 121000000000
knl = typed(line("y[i] = n*n*1000000000"), n=np.int64)

## a type is given once
# refused: is float32 already
knl = typed(typed(line("y[i] = x[i]"), x=np.float32), x=np.float64)

## a type reaches an argument under its former name
# gives: y float64
knl = typed(lp.rename_argument(line("y[i] = x[i]/3"), "x", "z"), z=np.float64)

## a value is converted for a callee, and its result for the caller
# gives: y float32 0.0 0.0 1.0 1.0
knl = function("r = 0.5*v", scalar("r", np.int32), lp.ValueArg("v", np.float32))
knl = calling("y[i] = f(i)", knl, lp.GlobalArg("y", np.float32, shape="n"))

## an index is cut for a narrow parameter
# gives: y int32 0 100 -56
knl = calling("y[i] = f(100*i)", function("r = v", scalar("r", np.int32), lp.ValueArg("v", np.int8)))

## and wraps for an unsigned one
# gives: y int32 0 1
knl = calling("y[i] = f(i - 1)", function("r = v < 5", scalar("r", np.int32), lp.ValueArg("v", np.uint32)))

## a literal takes its parameter's type
# gives: y int64 10000000000
knl = calling("y[i] = f(100000)", function("r = v*100000", scalar("r", np.int64), lp.ValueArg("v", np.int64)))

## a callee reads an array in its own type
# gives: y int32 0 8 16
knl = function("r = sum(k, 2*v[k])", scalar("r", np.int32), four("v", np.int32))
knl = calling(["<> t[j] = i + 0.5f", "y[i] = f([j]: t[j])"], knl)
knl = lp.inline_callable_kernel(lp.pack_and_unpack_args_for_call(knl, "f"), "f")

## a callee's offsets are its own
# gives: y int32 0 1 2 3 0
knl = calling("y[i, :] = f()", function("v[k] = indexof(v[k])", four("v", np.int32)), lp.GlobalArg("y", shape="n, 4"))

## a size that a callee has fixed is not the caller's
# gives: y int32 3
knl = lp.fix_parameters(function("r = n", scalar("r", np.int32), lp.ValueArg("n", np.int32)), n=3)
knl = calling("y[i] = f()", knl)

## a guard lets a callee's loop be unrolled
knl = lp.make_function("{[k]: 0 <= k < w}", "v[k] = k", [lp.GlobalArg("v", shape="w"), "w"], assumptions="w <= 3", name="f")
knl = lp.merge([line(["z[i] = i", "y[:] = f(n) {if=n <= 3}"], lp.GlobalArg("y", shape="n")), lp.tag_inames(knl, "k:unr")])

## a sub-array with a stride and an offset
# gives: y int32 26
knl = lp.make_kernel(["{[i]: 0 <= i < 12}", "{[q]: 0 <= q < 12 and exists s: q = 3s + 2}"], ["<> t[i] = i", "y[0] = f([q]: t[q])"])
knl = lp.merge([knl, function("r = sum(k, v[k])", scalar("r", np.int32), four("v"))])
knl = lp.pack_and_unpack_args_for_call(knl, "f")

## a sub-array with a gap
# refused: not evenly spaced
knl = lp.make_kernel("{[q]: 0 <= q < 5 and q != 2}", "[q]: y[q] = f([q]: y[q])"); knl = lp.merge([knl, function("v[k] = 2*v[k]", four("v"))])

## two spellings of one slice
knl = calling("[j]: y[i, j] = f(y[i, :])", function("v[k] = 2*v[k]", four("v")), lp.GlobalArg("y", shape="n, 4"))

## a float stays in a sum of integers
# refused: share no factor
knl = typed(summed("w[i]*x[i, j]", "<int32> t"), w=np.float32, x=np.int32)
knl = lp.collect_common_factors_on_increment(knl, "t")

## a factor stays in a product that wraps sooner than the sum
# refused: share no factor
knl = typed(summed("w[i]*x[i, j]", "<int64> t"), w=np.int32, x=np.int32)
knl = lp.collect_common_factors_on_increment(knl, "t")

## a lifted factor leaves the sum its type
# exact
knl = typed(summed("77*w[i]*x[i, j]", "<int8> t"), w=np.int32, x=np.int32, y=np.int32)
knl = lp.collect_common_factors_on_increment(knl, "t")

## a sum that is cleared only in part keeps a factor that varies
# refused: share no factor
knl = rows("for i\n<> t[0] = 0 {id=zero}\nt[j] = t[j] + w[i]*x[i, j] {id=add, dep=zero}\ny[i, j] = t[j] {dep=add}\nend")
knl = lp.collect_common_factors_on_increment(knl, "t")

## two nests of unequal depth share one scratch
# exact
# makes: t[4,3]
knl = lp.make_kernel(["{[i, j]: 0 <= i < 2 and 0 <= j < 3}", "{[k]: 5 <= k < 9}"],
    "for i, j\n<> t = x[i, j]\ny[i, j] = t*t\nend\nfor k\nt = k\nz[k] = t\nend", seq_dependencies=True)
knl = lp.privatize_temporaries_with_inames(knl, "i, j, k")

## a reduction over no inames is its term, in the reduction's type
# gives: y int32 0 2
knl = line("y[i] = sum((), i > 0) + max([], i)")

## infinities and NaN
# gives: y float32 -inf NaN inf
knl = line(["f() := -inf", "y[i] = f() if i == 0 else (%s if i == 1 else INFINITY)" % np.nan])

## a script may have a variable of such a name
# makes: inf nan
knl = line(["<> inf = x[i]", "y[i] = inf + nan"], lp.ValueArg("nan", np.float32))

## NaN is the same as itself
# says: no effect
knl = lp.fold_constants(line("y[i] = nan"))

## a copy changes the order of arguments and a layout
# exact
# code: x[i + n * j]
knl = rows("y[i, j] = x[i, j]", lp.GlobalArg("x", np.float32, shape="n, 4"))
knl = knl.copy(args=[arg.copy(order="F") if arg.name == "x" else arg for arg in reversed(knl.args)])

## a copy keeps what it does not change
# exact
# makes: x[(n+1)//2,2] w[3]
knl = line(["<> t = w[i % 3]", "y[i] = t*x[i]"], lp.TemporaryVariable("w", initializer=np.array([1.0, 2.0, 3.0])))
knl = lp.add_padding(lp.split_array_axis(knl, "x", 0, 2), "x", 0, 8)
knl = knl.copy(args=[knl.arg_dict["x"].copy(dtype=np.float64), *[arg for arg in knl.args if arg.name != "x"]],
    temporary_variables={name: it.copy(address_space="private") for name, it in knl.temporary_variables.items()})

## a copy cannot drop what is used
# refused: needs a declaration
knl = line(["<> t = x[i]", "y[i] = t"]).copy(temporary_variables={})

## nor give an array another rank
# refused: must keep its axes
knl = line("y[i] = x[i]")
knl = knl.copy(args=[arg.copy(shape=(2, 2)) if arg.name == "x" else arg for arg in knl.args])

## removing a nop asks for nothing new
# verdict: preserves
knl = lp.remove_instructions(line(["y[i] = x[i]", "... nop {id=wait}"]), {"wait"})
