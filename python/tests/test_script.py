"""Kernels that no text of loopy's could make, and what is refused."""

import math
from typing import Any

import loopscope
import loopy as lp
import numpy as np
import pymbolic.primitives as prim
import pytest
from conftest import Run
from loopy.symbolic import Literal, TypeCast
from numpy.testing import assert_allclose, assert_array_equal

i, x, k = prim.Variable("i"), prim.Variable("x")[prim.Variable("i")], prim.Variable("k")[prim.Variable("i")]
X, K = np.array([0.5, -1.25, 3.0, 7.75], np.float32), np.array([7, -3, 12, 5], np.int32)


def mapping(expression: Any, dtype: Any = np.float64) -> Any:
    arguments = [lp.GlobalArg(name, own, shape=(4,)) for name, own in (("x", X.dtype), ("k", K.dtype), ("y", dtype))]
    kernel = lp.make_kernel("{[i]: 0 <= i < 4}", "y[i] = 0", arguments).default_entrypoint
    return kernel.copy(instructions=[kernel.instructions[0].copy(expression=expression)])


@pytest.mark.parametrize(
    ("expression", "want"),
    [
        (prim.Product((k, prim.FloorDiv(k, 2))), K * (K // 2)),
        (prim.FloorDiv(prim.Product((k, k)), prim.Product((2, k))), K * K // (2 * K)),
        (prim.Product((-1, prim.Remainder(k, 4))), -(K % 4)),
        (prim.Remainder(prim.Product((-1, k)), 4), -K % 4),
        (prim.Sum((k, prim.FloorDiv(-7, k), prim.Product((-1, k + 1)))), K + -7 // K - (K + 1)),
        (prim.Power(-2, i), [1, -2, 4, -8]),
        (prim.Power(prim.Power(k, 2), 3), K**6),
        (prim.Product((-1, prim.Power(k, 2))), -(K**2)),
        (prim.Quotient(x, prim.Quotient(x, 4)), [4] * 4),
        (prim.Comparison(prim.Comparison(0, "<", k), "<", 1), K <= 0),
        (prim.BitwiseAnd((prim.BitwiseOr((k, 1)), prim.LeftShift(3, i + 1))), (K | 1) & (3 << np.arange(1, 5))),
        (prim.LogicalNot(prim.LogicalOr((k.lt(0), k.gt(7)))), [1, 0, 0, 1]),
        (prim.If(k.gt(6), prim.If(k.gt(7), 1, 2), 3) + 1, [3, 4, 2, 4]),
        (prim.Min((i, k, 2)), [0, -3, 2, 2]),
        (TypeCast(np.int32, x), np.trunc(X)),
        (prim.If(k.gt(0), x, prim.NaN(np.float32)), np.where(K > 0, X, np.nan)),
        (prim.Max((x, -math.inf)), X),
        (prim.Product((x, np.float32(0.1))), X * np.float32(0.1)),
        (prim.Product((x, np.float16(0.1))), X * np.float16(0.1)),
        (prim.Product((x, np.float64(0.1))), X * np.float64(0.1)),
        (prim.Product((k, np.int64(2**30))), K * np.int64(2**30)),
        (prim.Variable("imag")(prim.Product((x, np.complex64(1 - 2j)))), -2 * X),
        (prim.Sum((prim.Variable("INT_MIN"), 0 * k)), [-(2**31)] * 4),
    ],
    ids=str,
)
def test_an_expression_keeps_its_grouping_and_types(expression: Any, want: Any, run: Run) -> None:
    assert_array_equal(run(loopscope.script(mapping(expression)), x=X, k=K)["y"], want)


def test_each_known_function_and_constant_is_one_of_the_programs() -> None:
    from loopscope._functions import CONSTANTS, MATH

    arities = dict.fromkeys(["pow", "min", "max", "fmin", "fmax", "minimum", "maximum", "atan2", "atan2pi", "hypot"], 2)
    arities |= {"fmod": 2, "copysign": 2, "clamp": 3, "fma": 3}
    calls = [prim.Variable(name)(*([x, k] if name == "ldexp" else [x] * arities.get(name, 1))) for name in MATH]
    assert loopscope.check(mapping(prim.Sum((*calls, *map(prim.Variable, CONSTANTS))))).diagnostics == []


def test_loops_nest_as_loopy_nests_them(run: Run) -> None:
    kernel = lp.make_kernel("{[j, i]: 0 <= i, j < 2}", "y[0] = 10*y[0] + 2*i + j")
    assert run(loopscope.script(kernel), y=np.array([9], np.int32))["y"] == 90123
    assert run(loopscope.script(lp.prioritize_loops(kernel, "j, i")), y=np.array([9], np.int32))["y"] == 90213


def test_a_priority_that_loopy_passes_over_is_left_out(run: Run) -> None:
    kernel = lp.make_kernel("{[i, j]: 0 <= i, j < 2}", ["y[0] = 10*y[0] + i + 2*j {id=a}", "z[i] = y[0] {dep=a, inames=i}"])
    assert list(run(loopscope.script(lp.prioritize_loops(kernel, "j, i")), y=np.array([9], np.int32))["z"]) == [902, 90213]


def test_a_fetch_stays_inside_the_reduction_that_it_feeds(run: Run) -> None:
    kernel = lp.split_iname(lp.make_kernel("{[i, k]: 0 <= i < 2 and 0 <= k < n}", "y[i] = sum(k, a[k])"), "k", 2)
    kernel = lp.add_prefetch(lp.tag_inames(kernel, "i:g.0"), "a", "k_inner", fetch_outer_inames="i, k_outer")
    assert "for i\n        for k_outer, a_dim_0\n" in loopscope.script(kernel)
    assert list(run(loopscope.script(kernel), a=K)["y"]) == [K.sum()] * 2


def test_a_statement_outside_a_loop_stays_outside(run: Run) -> None:
    kernel = lp.make_kernel("{[i]: 0 <= i < 4}", ["<> t = k[i]", lp.Assignment("y[0]", "y[0] + t", within_inames_is_final=True)])
    assert run(loopscope.script(kernel), k=K, y=np.array([100], np.int32))["y"] == 105


def test_a_final_dependency_list_turns_the_single_writer_rule_off(run: Run) -> None:
    kernel = lp.make_kernel("{[i]: 0 <= i < 4}", ["k[i] = 0 {dep=keep}", "y[i] = k[i] {id=keep, dep=*}"])
    assert_array_equal(run(loopscope.script(kernel), k=K)["y"], K)


def test_groups_that_conflict_do_not_interleave(run: Run) -> None:
    lines = [
        "<> t = 1 {id=set_a, groups=a, conflicts=b}",
        "t = 2 {id=set_b, groups=b, conflicts=a}",
        "y[0] = t {dep=set_a, groups=a, conflicts=b}",
        "y[1] = t {dep=set_b, groups=b, conflicts=a}",
    ]
    assert list(run(loopscope.script(lp.make_kernel("{:}", lines)))["y"]) == [1, 2]


def test_barriers_that_an_option_asks_for_are_kept(run: Run) -> None:
    kernel = lp.make_kernel(
        "{[i, j]: 0 <= i, j < 4}", ["t[i] = k[i]", "y[j] = t[3 - j]"], options=lp.Options(insert_gbarriers=True)
    )
    script = loopscope.script(lp.tag_inames(kernel, "i:g.0, j:g.0"))
    assert loopscope.check(script).proved
    assert_array_equal(run(script, k=K)["y"], K[::-1])


def test_a_linearized_kernel_with_tuple_reductions_and_open_strides(run: Run) -> None:
    kernel = lp.make_kernel(
        "{[i, j]: 0 <= i, j < n}",
        ["best, where = argmax(i, x[i], i)", "last, seen = reduce(segmented(sum), j, k[j], k[j] == 12)"],
        [
            lp.GlobalArg("x", X.dtype, shape="n", dim_tags="stride:auto", offset=lp.auto),
            lp.GlobalArg("k", K.dtype, shape="n"),
            ...,
        ],
    )
    got = run(loopscope.script(lp.linearize(lp.preprocess_kernel(kernel))), x=np.array([1, 5, 5, 2], np.float32), k=K)
    assert (got["best"], got["where"], got["last"]) == (5, 2, 17)


def test_tables_are_exact(run: Run) -> None:
    values = np.array([[0.1, -0.0, np.inf], [np.nan, 1e-30, 1 / 3]] * 20, np.float32)
    table = lp.TemporaryVariable("t", initializer=values, shape=lp.auto, read_only=True, address_space=lp.AddressSpace.GLOBAL)
    kernel = lp.make_kernel("{[i, j]: 0 <= i < 40 and 0 <= j < 3}", "y[i, j] = t[i, j]", [table, ...])
    assert run(loopscope.script(kernel))["y"].tobytes() == values.tobytes()


def test_a_fixed_parameter_does_not_come_back_as_an_argument() -> None:
    kernel = lp.fix_parameters(lp.make_kernel("{[i]: 0 <= i < dim}", "y[i] = i", assumptions="dim > 0"), dim=3)
    assert "dim" not in loopscope.script(kernel)


def test_work_items_that_share_a_histogram(run: Run) -> None:
    kernel = lp.make_kernel(
        "{[a, i, b]: 0 <= a, i, b < 4}",
        [
            lp.Assignment("t[a]", 0, id="zero", atomicity=(lp.AtomicInit("t"),)),
            "t[3 - i] = t[3 - i] + k[i] {id=add, dep=zero, atomic}",
            "y[b] = y[b] + t[b] {dep=add, atomic}",
        ],
        [
            lp.TemporaryVariable("t", K.dtype, shape=(4,), for_atomic=True, address_space=lp.AddressSpace.LOCAL),
            lp.GlobalArg("y", K.dtype, shape=(4,), for_atomic=True),
            ...,
        ],
    )
    script = loopscope.script(lp.tag_inames(kernel, "a:l.0, i:l.0, b:l.0"))
    assert loopscope.check(script).ok
    assert_array_equal(run(script, k=K, y=K)["y"], K + K[::-1])


def test_a_race_is_an_error() -> None:
    report = loopscope.check(lp.tag_inames(lp.make_kernel("{[i]: 1 <= i < 8}", "a[i] = a[i - 1]"), "i:l.0"))
    assert not report
    assert report.steps[-1].witness and report.steps[-1].witness["kind"] == "race"


def test_hostile_names_stay_text(run: Run) -> None:
    name = 'a"""\n)\nknl = None # <b>{,:*\\'
    kernel = mapping(2 * x)
    first = kernel.instructions[0].copy(id=name, tags=frozenset([lp.LegacyStringInstructionTag(name)]))
    second = first.copy(id="if", expression=prim.Variable("y")[i] + 1, depends_on=frozenset([name]))
    kernel = lp.rename_iname(kernel.copy(name=name, instructions=[second, first]), "i", name)
    assert_allclose(run(loopscope.script(kernel), x=X, k=K)["y"], 2 * X + 1)


def test_an_empty_c_instruction_keeps_the_order_around_it(run: Run) -> None:
    keep = lp.CInstruction(
        (), "", read_variables=frozenset("k"), id="keep", depends_on=frozenset(["a"]), within_inames_is_final=True
    )
    kernel = lp.make_kernel("{:}", ["y[0] = 2*y[0] {dep=keep}", keep, "y[0] = k[0] {id=a}"])
    assert run(loopscope.script(kernel), k=K[:1])["y"] == 14


class Sine(lp.ScalarCallable):  # type: ignore[misc]
    pass


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (mapping(prim.Variable("bessel_j")(1, x)), "'bessel_j' is a foreign callable.*statement 'insn'"),
        (lp.register_callable(lp.make_program(mapping(prim.Variable("sin")(x))), "sin", Sine("sin")), "'sin' is a foreign"),
        (mapping(prim.Variable("MY_MACRO")), "'MY_MACRO' is not declared"),
        (mapping(Literal("get_global_id(0)")), "class Literal"),
        (mapping(x, np.longdouble), "float128.*'y'"),
        (lp.make_kernel("{:}", [lp.CInstruction((), "PetscLogEventBegin();")]), "CInstruction.*PetscLogEventBegin"),
        (lp.merge([lp.make_kernel("{:}", "y = 1", name=name) for name in "ab"]), "'a', 'b'.*with_entrypoints"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_script_cannot_say_is_refused_by_name(kernel: Any, cause: str) -> None:
    with pytest.raises(loopscope.Unsupported, match=cause):
        loopscope.script(kernel)
