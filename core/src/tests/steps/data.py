def tiled(statements, domain="0 <= i < n", *arguments):
    knl = lp.make_kernel("{[i]: %s}" % domain, statements, [*arguments, ...])
    return lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")

def tiled2(statements):
    knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < m}", statements)
    knl = lp.split_iname(knl, "i", 2, outer_tag="g.1", inner_tag="l.1")
    return lp.split_iname(knl, "j", 4, outer_tag="g.0", inner_tag="l.0")

def matmul():
    knl = lp.make_kernel("{[i, j, k]: 0 <= i, k < n and 0 <= j < m}", "c[i, j] = sum(k, a[i, k]*b[k, j])")
    knl = lp.split_iname(knl, "i", 4, outer_tag="g.1", inner_tag="l.1")
    knl = lp.split_iname(knl, "j", 4, outer_tag="g.0", inner_tag="l.0")
    return lp.split_iname(knl, "k", 4)

def rows(statements):
    return lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 4}", statements)

def ruled():
    return rows(["f(p, q) := a[p, q]*a[p, q]", "o[i, j] = f(i, j) + f(i + 1, j)"])

## a tiled product needs no outer inames
# makes: a_fetch[4,4] a_dim_0:l.1 a_dim_1:l.0 b_fetch_rule(i_outer,j_outer,k_outer,b_dim_0,b_dim_1)
knl = lp.add_prefetch(matmul(), "a", "i_inner, k_inner", default_tag="l.auto")
knl = lp.add_prefetch(knl, "b", "j_inner, k_inner", default_tag="l.auto")

## the smallest stride of the source gets the first axis
# makes: a_dim_0:l.0 a_dim_1:l.1
knl = lp.add_prefetch(lp.tag_array_axes(matmul(), "a", "f,f"), "a", "i_inner, k_inner", default_tag="l.auto")

## a fetch for one row of work-items is each one's own
# makes: a_fetch[4] a_dim_1:
knl = lp.add_prefetch(matmul(), "a", "k_inner", default_tag="l.auto")

## a fetch before the loops are tagged
knl = lp.split_iname(lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = x[i] + x[i + 1]"), "i", 4)
knl = lp.add_prefetch(knl, "x", "i_inner", default_tag="l.auto")
knl = lp.tag_inames(knl, "i_outer:g.0, i_inner:l.0")

## a halo adds no work-group
# makes: x_fetch[8] x_dim_0_inner:l.0
# code: Runs as (n + 3) / 4 work-groups
knl = lp.add_prefetch(tiled("y[i] = x[i] + x[i + 4]"), "x", "i_inner", default_tag="l.auto")

## a row is fetched by all of a two-dimensional group
# makes: v_dim_0_inner_0:l.0 v_dim_0_inner_1:l.1
knl = lp.add_prefetch(tiled2("b[i, j] = v[j] - v[j + 5]"), "v", "j_inner", default_tag="l.auto")

## short rows are fetched by all of a long group
# makes: x_fetch[4,2] x_dim_1_and_x_dim_0_inner:l.0
knl = lp.add_prefetch(tiled("y[i] = x[i, 0]*x[i, 1]"), "x", "i_inner", default_tag="l.auto")

## a cross-shaped stencil
# makes: u_fetch[4,6]
knl = tiled2("v[i, j] = u[i, j + 1] + u[i + 2, j + 1] + u[i + 1, j] + u[i + 1, j + 2]")
knl = lp.add_prefetch(knl, "u", "i_inner, j_inner", default_tag="l.auto")

## a transposed tile
# makes: a_fetch[4,2]
knl = lp.add_prefetch(tiled2("b[i, j] = a[j, i]"), "a", "i_inner, j_inner", default_tag="l.auto")

## reversed, strided and halved subscripts
# makes: a_fetch[4] b_fetch[7] c_fetch[2]
knl = tiled("y[i] = a[n - 1 - i] + b[2*i] + c[i // 2]")
for array in "abc":
    knl = lp.add_prefetch(knl, array, "i_inner", default_tag="l.auto")

## clamped and guarded subscripts
# makes: a_fetch[6] b_fetch[5]
knl = tiled("y[i] = a[maximum(i - 1, 0)] + a[minimum(i + 1, n - 1)] + b[i]*(b[i - 1] if i > 0 else 1)",
            "0 <= i < n", lp.GlobalArg("a, b", np.float32, shape="n"))
for array in "ab":
    knl = lp.add_prefetch(knl, array, "i_inner", default_tag="l.auto")

## a moving window
# makes: x_fetch[3] x_fetch_rule(i,x_dim_0)
knl = lp.make_kernel("{[i, k]: 0 <= i < n and i <= k < i + 3}", "y[i] = sum(k, x[k])")
knl = lp.add_prefetch(knl, "x", "k")

## a whole array of unknown length
# makes: x_fetch[m] x_fetch_rule(x_dim_0)
knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < m}", "y[i] = sum(k, a[i, k]*x[k])")
knl = lp.add_prefetch(knl, "x", "k")

## a fetch in a reduction stays in the loops around that
# makes: x_fetch_rule(i,k_outer,x_dim_0)
knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < m}", "y[i] = sum(k, a[i, k]*x[k])")
knl = lp.add_prefetch(lp.split_iname(knl, "k", 3), "x", "k_inner")

## a fetch stays in the loop that writes its source, and follows the writer
# makes: u_fetch_rule(t,u_dim_0)
knl = lp.make_kernel("{[t, i, j]: 0 <= t < n and 0 <= i, j < 5}", """
    for t
        u[i] = u[i] + t      {id=step}
        y[t, j] = u[4 - j]   {id=look, dep=step}
    end
    """)
knl = lp.add_prefetch(knl, "u", "j", within="id:look")

## a fetch that goes stale
# verdict: changes
knl = lp.make_kernel("{[i]: 1 <= i < 8}", "x[i] = x[i - 1] + 1")
knl = lp.add_prefetch(knl, "x", "i")

## a fetch for an update in place
knl = lp.add_prefetch(tiled("x[i] = 2*x[i]"), "x", "i_inner", default_tag="l.auto")

## a fetch after a global barrier
knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["t[i] = 2*x[i]", "... gbarrier", "y[j] = t[n - 1 - j]"], seq_dependencies=True)
knl = lp.split_iname(knl, "i", 2, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 4, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "t", "j_inner", default_tag="l.auto")

## a row that a temporary chooses
# makes: a_fetch[4] a_fetch_rule(i,a_dim_1)
knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 4}", ["<> row = n - 1 - i", "o[i, j] = a[row, j]"],
                     [lp.GlobalArg("a", np.float32, shape="n, 4"), ...])
knl = lp.add_prefetch(knl, "a", "j")

## tagged uses, with loopy's names
# makes: a_x_fetch[4] a_x_dim_1 a_x_fetch_rule(i,a_x_dim_1) hold[] get(i,j)
knl = lp.add_prefetch(rows("o[i, j] = a$x[i, j] + a$y[i + 1, j]"), "a$x", "j")
knl = lp.add_prefetch(knl, "a$y", temporary_name="hold", prefetch_insn_id="get")

## a slice gives the footprint
# makes: a_fetch[6] a_dim_col
knl = lp.set_array_axis_names(rows("o[i, j] = a[i, j] + a[i + 1, 5]"), "a", "row, col")
knl = lp.add_prefetch(knl, "a[i, :]")

## a footprint in terms of a loop that was split since
# makes: x_fetch[4] slot:l.0
knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "y[i] = sum(j, x[i]*x[j])")
knl = lp.split_iname(lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0"), "j", 4)
knl = lp.add_prefetch(knl, "x[j]", ["j_inner"], ["slot"], default_tag="l.0", fetch_outer_inames="i_outer, j_outer")

## a fetch through a rule, which is then precomputed
# makes: x_fetch[6] d_0[5] -d(k):=
knl = tiled(["d(k) := x[k + 1] - x[k]", "y[i] = d(i + 1) - d(i)"])
knl = lp.add_prefetch(knl, "x", "i_inner", default_tag="l.auto")
knl = lp.precompute(knl, "d", "i_inner", default_tag="l.auto")

## a fetch of a fetch
# makes: a_fetch_fetch[4]
knl = lp.add_prefetch(matmul(), "a", "i_inner, k_inner", default_tag="l.auto")
knl = lp.add_prefetch(knl, "a_fetch", "k_inner", default_tag="unr")

## an indirect subscript cannot be swept
# refused: is not affine
knl = lp.add_prefetch(tiled("y[i] = x[c[i]]"), "x", "i_inner")

## uses in unrelated loops
# refused: others are outside that loop
knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["y[i] = x[i]", "z[j] = x[j]"])
knl = lp.add_prefetch(knl, "x", "i")

## only what is read can be fetched
# refused: no statement reads `y`
knl = lp.add_prefetch(tiled("y[i] = x[i]"), "y")

## precomputing, with loopy's names
# makes: f_0[2,4] f(i,p,q)
knl = lp.precompute(ruled(), "f", "j")

## precomputing with chosen axes, inames and tags
# makes: table[4,2] fill(i,u,v) u:unr v:
knl = lp.precompute(ruled(), "f", "j", storage_axes=["q", 0], precompute_inames="u, v", temporary_name="table",
                    storage_axis_to_tag={"q": "unr"}, compute_insn_id="fill")

## precomputing some of the uses
# makes: f_0[4] f(p,q):=
knl = lp.precompute(ruled(), "f(i, j)", "j")

## a swept iname in the body gets an axis
# makes: g_0[4] g_j
knl = lp.precompute(rows(["g := 2*w[j]", "o[i, j] = g*a[i, j]"]), "g", "j")

## two precomputations share loops
# makes: f(i,c) g(i,c)
knl = rows(["f(p) := 2*a[i, p]", "g(p) := 3*a[i, p]", "o[i, j] = f(j)*g(3 - j)"])
for rule in lp.find_rules_matching(knl, "?"):
    knl = lp.precompute(knl, rule, "j", precompute_inames="c")

## a sum in two launches
# makes: red_k_outer_arg_barrier() k_outer_0:g.0
knl = lp.split_iname(lp.make_kernel("{[k]: 0 <= k < n}", "total[0] = sum(k, x[k])"), "k", 4, inner_tag="l.0")
knl = lp.reduction_arg_to_subst_rule(lp.split_reduction_outward(knl, "k_outer"), "k_outer")
knl = lp.precompute(knl, "red_k_outer_arg", "k_outer", temporary_address_space=lp.AddressSpace.GLOBAL, default_tag="l.auto")
knl = lp.tag_inames(knl, "k_outer_0:g.0")

## every axis that varies must be stored
# refused: `storage_axes` must list it
knl = lp.precompute(ruled(), "f", "j", storage_axes="q")

## an array is no rule
# refused: is a variable, not a rule
knl = lp.precompute(ruled(), "a", "j")

## a value that changes with the sweep is not known in advance
# refused: `s` changes with the swept `j`
knl = lp.precompute(rows(["<> s = w[j]", "f(p) := s*a[p]", "o[i, j] = f(j)"]), "f", "j")

## one rule must fit
# refused: 0 rules fit
knl = lp.precompute(ruled(), lp.find_one_rule_matching(ruled(), "g*"))

## extracting, with the factors in either order
# makes: prod_0[5]
knl = lp.extract_subst(tiled("y[i] = a[i]*b[i] + b[i + 1]*a[i + 1]"), "prod", "a[p]*b[p]", "p")
knl = lp.precompute(knl, "prod", "i_inner", default_tag="l.auto")

## extracting leaves the target, and expanding undoes it
# makes: -old(p):=
knl = lp.expand_subst(lp.extract_subst(tiled("x[i] = 2*x[i]"), "old", "x[p]", ("p",)))

## extracting a reduction
knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < 3}", "y[i] = 2*sum(k, a[i, k])")
knl = lp.precompute(lp.extract_subst(knl, "row", "sum(k, a[p, k])", "p"), "row")

## a template must occur
# refused: no expression has this form
knl = lp.extract_subst(ruled(), "g", "a[p, p]", "p")

## an assignment becomes a rule, with loopy's names
# makes: t_subst(k_0):= -t -k
knl = lp.make_kernel(["{[k]: 2 <= k < n + 3}", "{[i]: 0 <= i < n}"], ["<> t[k] = k*x[k]", "y[i] = t[i + 3] - t[i + 2]"])
knl = lp.assignment_to_subst(knl, "t")

## a scalar becomes a rule of an iname, and is precomputed
# makes: s_subst_0[4]
knl = lp.assignment_to_subst(rows(["<> s = 2*w[j]", "o[i, j] = s*a[i, j]"]), "s", "j")
knl = lp.precompute(knl, "s_subst", "j")

## a scalar that is assigned twice becomes two rules
# makes: s_subst():= s_subst_0():= -s
knl = lp.make_kernel("{[i]: 0 <= i < n}", "for i\n<> s = x[i]\ns = s*s\ny[i] = s\nend", seq_dependencies=True)
knl = lp.assignment_to_subst(knl, "s")

## an output that becomes a rule is gone
# verdict: defines
# makes: -t
knl = lp.assignment_to_subst(rows(["t[i] = 2*x[i]", "o[i, j] = t[i]"]), "t")

## a running sum is no rule
# refused: cannot become a rule
knl = lp.make_kernel("{[k]: 0 <= k < n}", "<> s = 0\nfor k\ns = s + x[k]\nend\ny[0] = s {inames=}", seq_dependencies=True)
knl = lp.assignment_to_subst(knl, "s")

## a buffer, with loopy's names
# makes: o_buf[4] init_o(i,o_init_1) store_o(i,o_store_1)
knl = lp.make_kernel("{[i, k, j]: 0 <= i < n and 0 <= k < m and 0 <= j < 4}", "o[i, j] = o[i, j] + a[k, j]")
knl = lp.buffer_array(knl, "o", "j")

## a buffer in local memory stores only what is written
# makes: x_buf[8] x_store_0_inner:l.0
knl = lp.buffer_array(tiled("x[2*i] = x[2*i] + x[2*i + 1]"), "x", "i_inner")

## a later reader waits for the store
knl = lp.make_kernel("{[i, j, k]: 0 <= i, k < n and 0 <= j < 4}", ["y[i] = y[i] + a[i, j] {id=add}", "z[k] = y[n - 1 - k] {inames=k}"])
knl = lp.buffer_array(knl, "y", [], within="id:add")

## a buffer with its own start and store
# verdict: defines
knl = lp.buffer_array(rows("y[i] = y[i] + a[i, j]"), "y", [], init_expression="0", store_expression="base + 2*buffer")

## a buffer's expressions use known names
# refused: did you mean `buffer`
knl = lp.buffer_array(rows("y[i] = y[i] + a[i, j]"), "y", [], store_expression="bufer")

## expansion, with loopy's shape, and contraction
# makes: t[2,3]
knl = lp.make_kernel("{[i, j, k]: 0 <= i < n and 2 <= j < 5 and 0 <= k < 2}", "for i, j\n<> t[k] = a[i, j, k]\no[i, j] = t[0]*t[1]\nend")
knl = lp.privatize_temporaries_with_inames(knl, "j, i")
knl = lp.unprivatize_temporaries_with_inames(knl, "i")

## expansion needs every use in the loop
# refused: also used outside `j`
knl = lp.make_kernel("{[j]: 0 <= j < 4}", "<> s = 0\nfor j\ns = s + j\nend\ny[0] = s {inames=}", seq_dependencies=True)
knl = lp.privatize_temporaries_with_inames(knl, "j")

## contraction needs one index
# refused: differ along axis 0
knl = lp.make_kernel("{[i, j]: 0 <= i, j < 4}", ["<> t[i] = x[i]", "y[j] = t[j]"])
knl = lp.unprivatize_temporaries_with_inames(knl, "i")

## an argument has no address space to set
# refused: no temporary `a`
knl = lp.set_temporary_address_space(ruled(), "a", "local")

## two fetches take turns in one piece of memory
# code: temp_storage[5]
knl = tiled(["<> s = a[i] + a[i + 1]", "y[i] = s*b[i]"])
for array in "ab":
    knl = lp.add_prefetch(knl, array, "i_inner", default_tag="l.auto")
knl = lp.alias_temporaries(knl, ["b_fetch", "a_fetch"])

## temporaries that are needed together cannot take turns
# refused: needed at the same time
knl = lp.alias_temporaries(rows(["<> s = a[i]", "<> t = b[i]", "o[i, j] = s*t"]), ["s", "t"])

## a sum cannot be inlined into a sum over the same iname
# refused: reduces over `k`
knl = lp.make_kernel("{[i, k]: 0 <= i, k < n}", ["<> t = sum(k, a[i, k])", "y[i] = sum(k, t*x[k])"])
knl = lp.assignment_to_subst(knl, "t")

## a sum with an iname of its own can be inlined into another
# exact
knl = lp.make_kernel("{[i, k]: 0 <= i, k < n}", ["<> t = sum(k, a[i, k])", "y[i] = sum(k, t*x[k])"])
knl = lp.duplicate_inames(knl, "k", within="writes:t")
knl = lp.assignment_to_subst(knl, "t")

## a sub-array is no use of a value
# refused: no expression has this form
twice = lp.make_function("{[e]: 0 <= e < 3}", "v[e] = 2*u[e]", name="twice")
knl = lp.merge([lp.make_kernel("{[p, q]: 0 <= p, q < 3}", "[p]: y[p] = twice([q]: a[q])"), twice])
knl = lp.extract_subst(knl, "g", "a[q]")
