"""Recordings, and the scripts that they give."""

import functools
import inspect
import pickle
import threading
from typing import Any

import loopscope
import loopy as lp
import numpy as np
import pymbolic.primitives as prim
import pytato as pt
import pytest
from conftest import Run
from loopy import match, split_iname
from numpy.testing import assert_allclose

A = np.arange(12, dtype=np.float32).reshape(3, 4)


def row_sums(term: str = "2*a[i, k]") -> Any:
    return lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < 4}", f"y[i] = sum(k, {term})")


def verdicts(script: object) -> list[str]:
    """Those of the steps that are no `make_kernel`."""
    steps = loopscope.check(script).steps
    return [f"{step.function.removeprefix('lp.')} {step.verdict}" for step in steps if "make_" not in step.function]


def edited(unit: Any, factor: int) -> Any:
    kernel = unit.default_entrypoint
    statement = kernel.instructions[0]
    return unit.with_kernel(kernel.copy(instructions=[statement.copy(expression=factor * statement.expression, id="edited")]))


def test_each_call_is_a_step_however_the_function_was_come_by(run: Run) -> None:
    tag = functools.partial(lp.tag_inames, iname_to_tag={"i_outer": "g.0"})
    with loopscope.record() as recording:
        kernel = split_iname(row_sums(), "i", np.int64(2), inner_tag="l.0")
        lp.split_iname(kernel, "k", 3)
        kernel = lp.add_prefetch(tag(kernel), "a", ["i_inner", "k"], default_tag="l.auto")
        kernel = lp.add_dtypes(kernel=kernel, dtype_dict={"a": A.dtype})
        lp.generate_code_v2(kernel)
    assert verdicts(recording) == [f"{name} preserves" for name in ("split_iname", "tag_inames", "add_prefetch", "add_dtypes")]
    assert_allclose(run(recording.script(kernel), a=A)["y"], 2 * A.sum(1))


def test_an_illegal_step_gets_the_blame() -> None:
    with loopscope.record() as recording:
        kernel = lp.make_kernel("{[t, i]: 1 <= t, i < n}", "a[t, i] = a[t - 1, i + 1] + 1")
        kernel = lp.prioritize_loops(kernel, "i, t")
    assert verdicts(recording) == ["prioritize_loops changes"]


def test_a_split_that_loopy_nests_the_other_way_is_found() -> None:
    with loopscope.record() as recording:
        kernel = lp.split_iname(lp.make_kernel("{[i]: 1 <= i < n}", "a[i] = a[i - 1] + 1"), "i", 2)
        ordered = lp.prioritize_loops(kernel, "i_outer, i_inner")
    assert verdicts(recording.script(kernel)) == ["split_iname preserves", "ls.same_as changes"]
    assert verdicts(recording.script(ordered)) == ["split_iname preserves", "prioritize_loops preserves"]


@pytest.mark.parametrize(("factor", "verdict"), [(1, "preserves"), (3, "changes")])
def test_what_other_code_did_is_compared(factor: int, verdict: str, run: Run) -> None:
    with loopscope.record() as recording:
        lp.split_iname(edited(lp.split_iname(row_sums(), "i", 2), factor), "k", 2)
    assert verdicts(recording) == ["split_iname preserves", f"ls.same_as {verdict}", "split_iname preserves"]
    assert_allclose(run(recording.script(), a=A)["y"], factor * 2 * A.sum(1))


def test_a_change_that_a_script_does_not_hold_is_no_step() -> None:
    with loopscope.record() as recording:
        kernel = lp.split_iname(row_sums(), "i", 2).copy(target=lp.CTarget())
        kernel = kernel.with_kernel(kernel.default_entrypoint.copy(silenced_warnings=["all"]))
        lp.split_iname(pickle.loads(pickle.dumps(kernel)), "k", 2)
    assert verdicts(recording) == ["split_iname preserves"] * 2


def test_kernels_of_one_name_keep_their_own_histories() -> None:
    with loopscope.record() as recording:
        first = lp.split_iname(row_sums(), "i", 2)
        second = lp.tag_inames(row_sums("3*a[i, k]"), "k:unr")
        first = lp.prioritize_loops(first, "i_outer, i_inner")
    assert verdicts(recording.script(first)) == ["split_iname preserves", "prioritize_loops preserves"]
    assert verdicts(recording.script(second)) == ["tag_inames preserves"]


def test_a_call_that_is_given_code_is_compared() -> None:
    with loopscope.record() as recording:
        kernel = lp.split_iname(row_sums(), "i", 2).default_entrypoint
        lp.map_instructions(kernel, match.Writes("y"), lambda statement: statement.copy(expression=-statement.expression))
    assert verdicts(recording) == ["split_iname preserves", "ls.same_as changes"]
    assert "# lp.map_instructions made this" in recording.script()


def test_a_step_may_use_a_name_that_only_loopy_gives(run: Run) -> None:
    with loopscope.record() as recording:
        kernel = lp.add_dtypes(lp.make_kernel("{[k]: 0 <= k < 4}", "y = sum(k, a[k])"), {"a": A.dtype})
        kernel = lp.realize_reduction(lp.tag_inames(kernel, "k:l.0"))
        lp.rename_iname(kernel, "red_k_s0", "half")
    assert [verdict.split()[0] for verdict in verdicts(recording)[-2:]] == ["ls.same_as", "rename_iname"]
    assert run(recording.script(), a=A[1])["y"] == 22


def test_a_kernel_that_other_code_gives_new_outputs_starts_the_script() -> None:
    with loopscope.record() as recording:
        kernel = lp.split_iname(row_sums(), "i", 2).default_entrypoint
        total = lp.Assignment(prim.Variable("z"), 1, id="extra")
        lp.split_iname(
            kernel.copy(instructions=[*kernel.instructions, total], args=[*kernel.args, lp.GlobalArg("z", shape=())]), "k", 2
        )
    assert verdicts(recording) == ["split_iname preserves"]
    assert "it also writes z" in recording.script()


def test_a_kernel_that_is_not_complete_keeps_its_steps() -> None:
    with loopscope.record() as recording:
        lp.tag_inames(lp.split_iname(row_sums(), "k", 2), "i:l.0")
    assert verdicts(recording) == ["split_iname preserves", "tag_inames pending"]


def test_a_foreign_callable_that_is_registered_later_is_refused() -> None:
    class Sine(lp.ScalarCallable):  # type: ignore[misc]
        pass

    with loopscope.record() as recording:
        lp.register_callable(lp.split_iname(row_sums("sin(a[i, k])"), "i", 2), "sin", Sine("sin"))
    with pytest.raises(loopscope.Unsupported, match="'sin' is a foreign callable"):
        recording.script()


def test_matches_are_written_as_text() -> None:
    with loopscope.record() as recording:
        kernel = lp.tag_instructions(row_sums(), "hot")
        hot = match.ObjTagged(lp.LegacyStringInstructionTag("hot"))
        lp.split_iname(kernel, "i", 2, within=match.And((hot, match.Not(match.Tagged("cold")))))
    assert 'within="((id:insn) and not tag:cold)"' in recording.script()


def test_a_callee_is_transformed_before_and_after_it_is_merged(run: Run) -> None:
    with loopscope.record() as recording:
        callee = lp.make_function("{[j]: 0 <= j < 4}", "y[j] = 2*x[j]", name="twice")
        caller = lp.make_kernel("{[i, p, q]: 0 <= i < 3 and 0 <= p, q < 4}", "[p]: b[i, p] = twice([q]: a[i, q])")
        unit = lp.merge([caller, lp.split_iname(callee, "j", 2)])
        unit = unit.with_kernel(lp.tag_inames(unit["twice"], "j_inner:unr"))
    assert verdicts(recording.script(unit)) == ["split_iname preserves", "merge defines", "tag_inames preserves"]
    assert_allclose(run(recording.script(unit), a=A)["b"], 2 * A)


def test_functions_are_as_they_were_after_an_exception() -> None:
    def state() -> list[object]:
        return [(it.__code__, it.__kwdefaults__, dict(vars(it))) for it in (lp.split_iname, lp.add_prefetch, lp.merge)]

    before, signature = state(), inspect.signature(lp.add_prefetch)
    with pytest.raises(lp.LoopyError), loopscope.record() as recording:
        assert inspect.signature(lp.add_prefetch) == signature
        kernel = lp.split_iname(row_sums(), "i", 2)
        lp.tag_inames(kernel, "absent:unr")
    assert state() == before
    lp.split_iname(kernel, "k", 2)
    assert verdicts(recording) == ["split_iname preserves"]


def test_recordings_nest_and_see_other_threads() -> None:
    with loopscope.record() as outer:
        with loopscope.record() as inner:
            kernel = lp.split_iname(row_sums(), "i", 2)
        worker = threading.Thread(target=lp.split_iname, args=(kernel, "k", 2))
        worker.start()
        worker.join()
    assert (len(verdicts(inner)), len(verdicts(outer))) == (1, 2)


def test_an_empty_recording_says_so() -> None:
    with pytest.raises(loopscope.Error, match="no transformation"):
        loopscope.check(loopscope.record())


def test_a_pytato_pipeline(monkeypatch: Any, run: Run) -> None:
    # The pytato on PyPI gives this keyword, which loopy has since dropped.
    def global_arg(*args: Any, is_output_only: bool, **kwargs: Any) -> Any:
        return lp.ArrayArg(
            *args, address_space=lp.AddressSpace.GLOBAL, is_input=not is_output_only, is_output=is_output_only, **kwargs
        )

    monkeypatch.setattr(lp, "GlobalArg", global_arg)
    a = pt.make_placeholder(name="a", shape=A.shape, dtype=np.float64)
    with loopscope.record() as recording:
        program = pt.generate_loopy(pt.sin(a) @ pt.roll(a, 1, axis=0).T)
        kernel = lp.split_iname(program.program, "_pt_out_dim0", 2, outer_tag="g.0", inner_tag="l.0")
        lp.split_iname(kernel, "_pt_sum_r0", 3)
    assert loopscope.check(recording).proved
    assert verdicts(recording)[-2:] == ["split_iname preserves"] * 2
    values = A.astype(np.float64)
    for subject in (program, recording):
        assert_allclose(run(loopscope.script(subject), a=values)["_pt_out"], np.sin(values) @ np.roll(values, 1, axis=0).T)
