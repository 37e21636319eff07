"""Kernels that are built from objects, looked into, and put together again."""

from loopy.kernel.array import FixedStrideArrayDimTag, VectorArrayDimTag
from loopy.match import All, And, Id, Not, ObjTagged, Or, Writes
from pymbolic import substitute
from pymbolic.primitives import *
from pytools.tag import Tag

LINE, SQUARE, FIELD = "{[i]: 0 <= i < n}", "{[i, j]: 0 <= i, j < 4}", "{[i, j]: 0 <= i < n and 0 <= j < m}"
i = Variable("i")
PAIR = ["b[i] = 2*i {id=first}", "c[i] = b[i] + 1 {id=second}"]


class Fast(Tag):
    pass


def stores(value, **keywords):
    return lp.make_kernel(LINE, [lp.Assignment("y[i]", value)], **keywords)


def caller():
    return lp.make_kernel("{[p, q]: 0 <= p, q < 4}", ["<> t[q] = q", "[p]: y[p] = twice([p]: t[p])"])


def callee(name):
    return lp.make_function("{[k]: 0 <= k < 4}", "z[k] = 2*x[k]", name=name)

## a cast in each of its spellings
# gives: y int8 0 100 -56
knl = stores("cast(int8, 100*i) + cast(np.int8, 0) + cast(np:dtype('int8'), 0) + " + str(lp.TypeCast(type=np.int8, child=0)))

## NaN by name and by class
# gives: y int32 2 3
knl = stores(Sum((Call(Variable("isnan"), (NaN(np.float32),)), Call(Variable("isnan"), (parse("NaN"),)), i)))

## OpenCL's constants are no arguments
# gives: y int32 2147483647 2147483646
# makes: -INT_MAX -M_PI -M_PI_F -FLT_MAX
knl = stores("INT_MAX - i + int32(M_PI) - int32(M_PI_F) - (FLT_MAX > HUGE_VAL)")

## a declared name is no constant
# gives: y int32 7 8
knl = lp.make_kernel(LINE, ["<> M_E = 7", "y[i] = M_E + i"])

## pymbolic's classes
# gives: y int32 -1 9 -3 4
knl = stores(If(LogicalAnd((i.gt(0), LogicalNot(i.eq(2)))), Max((FloorDiv(9, i), 4, Remainder(i, 2))), else_=~i))

## numpy's floats keep their types
# gives: y float64 0.0 0.5
knl = stores(i * np.float64(0.5))

## a wide index type
# gives: y int64 0 1000000000 2000000000 3000000000
knl = stores("1000000000*i", index_dtype=np.int64)
knl = lp.split_iname(knl, "i", 4)
knl = lp.add_dtypes(knl, dict.fromkeys(["y"], knl.default_entrypoint.index_dtype))

## a numpy scalar as the whole value
# gives: y uint8 3 3
knl = stores(np.uint8(3))

## sizes that the kernel lacks may be fixed
# says: the kernel has no `h` to fix
knl = lp.fix_parameters(stores(i, fixed_parameters={"Nx": 4}), h=2)

## a slip for a size may not
# refused: did you mean `size`
knl = lp.fix_parameters(lp.make_kernel("{[i]: 0 <= i < size}", "y[i] = 1"), sise=2)

## a global nosync leaves the local barrier
# code: barrier(CLK_LOCAL_MEM_FENCE)
knl = lp.make_kernel(SQUARE, ["<> t[i] = i {id=put}", "y[j] = t[3 - j] {nosync=put@global}"])
knl = lp.tag_inames(knl, "i:l.0, j:l.0")

## loopy's `not` binds more tightly
# says: (not i) == 2
# gives: y bool True True False
knl = lp.make_kernel(LINE, "y[i] = not i == 2")

## loopy's `|` binds as `^` does
# says: (i | 1) ^ 1
# gives: y int32 0 1
knl = lp.make_kernel(LINE, "y[i] = i | 1 ^ 1")

## a tile size by name
# refused: must be a constant, and `tile` is known only when the kernel runs
knl = lp.split_iname(stores(i), "i", "tile")

## a tile size in quotes
# refused: write 4 without the quotes
knl = lp.chunk_iname(stores(i), "i", "4")

## Python 2's print picks the kernel
# gives: y int32 0 1 2
k = stores(i)
other = stores(2*i)
print "the code:", lp.generate_code(k)[0],
printer = 1

## the result of a launch is no kernel
# gives: y int32 0 3
knl = lp.make_kernel(LINE, "y[i] = 3*i")(queue, n=4)

## matches as objects
# makes: i k
knl = lp.make_kernel(LINE, PAIR)
knl = lp.tag_instructions(knl, Fast(), And((All(), Or((Id("second"), Writes("z"))), Not(Id("first")))))
knl = lp.duplicate_inames(knl, "i", ObjTagged(Fast()) & ~Id("first") | Id("none"), new_inames="k")

## tags that follow from others, and the script's own
# makes: i:l.0 j:l.1 k:l.0
knl = lp.make_kernel(SQUARE, ["b[i, j] = i", "c[i] = 1 {dup=i->k}"])
knl = lp.tag_inames(knl, {"i": ["l.0", Fast()], "j": "unused.l", "k": "like.i"})

## dim tags as objects, by name and with question marks
# code: b[4 * j + i] = a[8 * i + j] + c[4 * j + i]
knl = lp.make_kernel(SQUARE, "b[i, j] = a[i, j] + c[i, j]", [lp.GlobalArg("c", shape=(4, 4), dim_tags="vec?,f?,f"), ...])
knl = lp.tag_array_axes(knl, "a", [FixedStrideArrayDimTag(2), VectorArrayDimTag()])
knl = lp.set_array_axis_names(knl, "b", "row, lane")
knl = lp.tag_array_axes(knl, "b", {"lane": "N1", "row": "N0"})

## a registered kernel
# gives: y int32 0 2 4 6
knl = lp.register_callable(caller(), "twice", lp.CallableKernel(callee("other")["other"]))

## a callable that is a class
# refused: does not evaluate classes
class Twice(lp.ScalarCallable): pass
knl = lp.register_callable(caller(), "twice", Twice())

## a match finds the callee that a step is meant for
# code: k_inner
# gives: y int32 0 2 4 6
knl = lp.split_iname(lp.merge([caller(), callee("twice")]), "k", 2, within="in_kernel:twice")

## another entry point
# gives: y int32 0 5
both = lp.merge([stores(i, name="plain"), stores(5*i, name="five")])
both(queue, entrypoint="five")

## statements put back as they were, after other steps
# makes: i_inner:l.0
# verdict: preserves
knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k <= i}", ["f(x) := 2*x", "<> t = sum(k, f(a[k]))", "y[i] = t"])
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
knl = knl.copy(instructions=[it.copy(priority=2) for it in knl.instructions], assumptions=knl.assumptions)

## an edit that changes the result is refuted
# verdict: changes
knl = lp.map_instructions(lp.make_kernel(LINE, PAIR), "id:second", lambda it: it.copy(expression=it.expression*2))

## an edit that keeps it is proved
# makes: -t
# verdict: preserves
knl = lp.make_kernel(LINE, ["<> t = 2*a[i]", "y[i] = t + 1 {id=use}"])
inlined = knl.id_to_insn["use"].with_transformed_expressions(lambda e: substitute(e, {"t": knl.instructions[0].expression}))
knl = knl.copy(instructions=[inlined.copy(depends_on=frozenset())], temporary_variables={})

## an edited sum is not taken for one that may be reordered
# verdict: changes
knl = lp.realize_reduction(lp.make_kernel(LINE, "y = sum(i, a[i])", [lp.GlobalArg("a", np.float32, shape="n"), ...]))
knl = lp.map_instructions(knl, "id:*update", lambda it: it.copy(expression=it.expression + it.assignee))

## a new kernel from the parts of another
# verdict: preserves
k = lp.make_kernel(["{[i]: 0 <= i < n}", "{[j]: 0 <= j < m}"], ["c[i] = i", "b[i] = sum(j, a[i, j])"])
knl = ls.same_as(lp.make_kernel(k.domains, k.instructions, k.args), k)

## other domains
# verdict: changes
knl = stores(i + 1).copy(domains=["{[i]: 1 <= i < n}"])

## fused loops with different bounds have no list of domains
# refused: runs with several bounds
knl = lp.make_kernel(["{[i]: 0 <= i < 4}", "{[j]: 0 <= j < 8}"], ["b[i] = 1", "c[j] = 2"])
knl = lp.rename_iname(knl, "j", "i", existing_ok=True, raise_on_domain_mismatch=False)
knl = knl.copy(instructions=knl.instructions)

## assumptions cannot be dropped
# refused: can only be added to
knl = stores(i, assumptions="n >= 0").copy(assumptions="n >= -5")

## what a kernel says of itself
# gives: y int32 0
k = lp.tag_inames(lp.make_kernel(LINE, PAIR), "i:g.0").default_entrypoint
second = k.id_to_insn["second"]
facts = [
    k.get_written_variables() == {"b", "c"}, k.all_params() == {"n"}, k.writer_map()["c"] == {"second"},
    second.depends_on == {"first"}, second.read_dependency_names() == {"b", "i"}, second.assignee.aggregate.name == "c",
    second.within_inames <= k.all_inames(), k.arg_dict["b"].is_input, not k.arg_dict["c"].is_input,
    k.arg_dict["c"].shape[0]*2 != "nn", [it.axis for it in k.iname_tags("i")] == [0],
    isinstance(k, lp.LoopKernel), not isinstance(k, lp.TranslationUnit), isinstance(second, (lp.Assignment, str)),
    [it.name for it in k.args if isinstance(it, lp.ArrayArg)] == ["b", "c"],
    [it.id for it in lp.find_instructions(k, "reads:b")] == ["second"], str(lp.find_unused_axis_tag(k, "g")) == "g.1",
]
knl = stores(sum(2**at for at, fact in enumerate(facts) if not fact))

## barriers, launches and the grid
# gives: y int32 0
k = lp.make_kernel(FIELD, ["... gbarrier {id=late, dep=b}", "b[i] = 1 {id=b, dep=early}", "... gbarrier {id=early, dep=a}",
                           "a[j] = 2 {id=a}", "c[0] = 3 {id=c, dep=late}"])
k = lp.split_iname(k, "i", 8, outer_tag="g.0", inner_tag="l.0")
groups, items = k.default_entrypoint.get_grid_size_upper_bounds(k.callables_table)
facts = [
    lp.get_global_barrier_order(k) == ("early", "late"), lp.find_most_recent_global_barrier(k, "c") == "late",
    lp.find_most_recent_global_barrier(k, "a") is None, items == (8,), str(groups[0]) == "(n + 7) // 8",
    [lp.get_subkernel_to_insn_id_map(k)[name] for name in lp.get_subkernels(k)] == [{"a"}, {"b"}, {"c"}],
]
knl = stores(sum(2**at for at, fact in enumerate(facts) if not fact))

## loops are duplicated until they form a tree
# makes: i_0 -i_1 -j_0
knl = lp.make_kernel(SQUARE, ["b[i, j] = 1", "c[i] = 2", "d[j] = 3"])
while not lp.has_schedulable_iname_nesting(knl):
    iname, within = next(lp.get_iname_duplication_options(knl))
    knl = lp.duplicate_inames(knl, iname, within)

## loops whose lengths are sizes are joined
# makes: flat_length -i -j
# verdict: unknown
knl = lp.make_kernel("{[i, j]: 1 <= i < n and 2 <= j < m}", "y[i, j] = y[i - 1, j] + y[i, j - 1] + i*j")
knl = lp.join_inames(knl, ["i", "j"], "flat")
knl = lp.split_iname(knl, "flat", 4, inner_tag="unr")

## a triangle is joined
# verdict: unknown
knl = lp.join_inames(lp.make_kernel("{[i, j]: 0 <= j <= i < n}", "y[i, j] = 1 + i + 2*j"), ["i", "j"])

## a join that reorders a recurrence is refuted
# verdict: changes
knl = lp.join_inames(lp.make_kernel(FIELD, "y[i + 1, j] = y[i, j + 1] + 1"), ["j", "i"])

## names that are free
# makes: i_0 i_1
knl = stores(i).copy(domains=["{[i]: 0 <= i < n and i < 8}"])
knl, fresh = ls.define(knl), knl.get_var_name_generator()
knl = lp.split_iname(knl, "i", knl.get_constant_iname_length("i") // 2, outer_iname=fresh("i"), inner_iname=fresh("i"))

## a table of running sums
# gives: y int32 3 4 8 8
sums = np.cumsum(np.array([3, 1, 4], dtype=np.int32))
table = np.concatenate([sums, [sums.max()]]).astype(np.int32)
knl = lp.make_kernel(LINE, "y[i] = w[i % 4]", [lp.TemporaryVariable("w", initializer=table, read_only=True), ...])

## global barriers are inserted if that is asked for, and only where needed
# code: loopy_kernel_0(
# verdict: preserves
knl = lp.make_kernel(["{[i]: 0 <= i < n}", "{[j]: 0 <= j < n}"], ["b[i] = i", "c[i] = b[i]", "d[j] = b[n - 1 - j] + c[n - 1 - j]"],
                     options=lp.Options(insert_gbarriers=True))
knl = lp.tag_inames(knl, "i:g.0, j:g.0")
knl = knl if lp.get_subkernels(knl) == ("loopy_kernel", "loopy_kernel_0") else None

## they can be turned off again
# verdict: changes
knl = lp.make_kernel(SQUARE, ["b[i] = i", "d[j] = b[3 - j]"], options="insert_gbarriers")
knl = lp.tag_inames(lp.set_options(knl, insert_gbarriers=False), "i:g.0, j:g.0")

## a loop that has a meaning only in parallel
# verdict: defines
# gives: y int32 3 2 1 0 4
knl = lp.make_kernel(SQUARE, ["for i", "<> t[j] = i + j", "y[i, j] = t[3 - j]", "end"])
knl = lp.tag_inames(knl, "j:l.0")

## the offset of a lane
# gives: y int32 0 1 2 3 4
knl = lp.make_kernel(SQUARE, "y[i, j] = indexof_vec(a[i, j])", [lp.GlobalArg("a", np.float32, (4, 4), dim_tags="c,vec"), ...])

## so has a sum over what the whole group has written
# verdict: defines
knl = lp.make_kernel("{[g, i, k]: 0 <= g < n and 0 <= i, k < 4}", ["<> t[i] = a[g, i]", "y[g, i] = sum(k, t[k])"])
knl = lp.tag_inames(knl, "g:g.0, i:l.0")
