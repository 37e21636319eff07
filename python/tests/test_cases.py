"""The scripts of `tests/cases`, run by real loopy and written out again."""

import json
import os
from pathlib import Path
from typing import Any

import loopscope
import loopy as lp
import numpy as np
import pytest
from conftest import Run

CASES = Path(__file__).parents[2] / "tests" / "cases"

# Between them these hold each part of a kernel.
SAMPLE = """
    aliased_scratch argmin_argmax atomic_histogram blocked_layout callee_cross_product complex_with_real constant_tables csr_spmv
    launches_in_time_loop register_tiled_matmul map_domain_skew padded_rows prefetch_halo_1d save_in_host_loop
    scan_local_parallel slab_last_tile soa_axis_tags special_values_in_table statement_priority struct_field_update vec_rgba_over
""".split()  # noqa: SIM905
# loopy makes another kernel of these than loopscope does, by the same steps.
LOOPY_ERRS = ["factor_lifted_from_sum", "inlined_temporary_keeps_type", "precompute_keeps_promotion", "varying_factor_lifted"]
# loopy reads these otherwise.
DEPARTURES = [
    "half_arithmetic", "half_from_double", "half_rounding", "integer_grouping", "nan_literal", "vectors_through_local_memory",
]

FOLDERS = {want.parent.name: want.parent for want in CASES.glob("*/*/want.npz") if want.with_name("kernel.py").exists()}


def is_legal(name: str) -> bool:
    verdict = FOLDERS[name] / "verdict.json"
    return not verdict.exists() or bool(json.loads(verdict.read_text())["legal"])


IS_SWEEP = "EVERY_CASE" in os.environ
NAMES = sorted(set(filter(is_legal, FOLDERS)) - {*LOOPY_ERRS, *DEPARTURES}) if IS_SWEEP else SAMPLE


def kernel_of(case: str) -> Any:
    names = {"lp": lp, "np": np}
    try:
        exec((FOLDERS[case] / "kernel.py").read_text(), names)  # noqa: S102 (running the repository's own scripts is the point)
    except Exception as error:
        if IS_SWEEP:
            pytest.skip(f"loopy cannot run this script: {error!r}")
        raise
    return names["knl"]


def assert_close(got: Any, want: Any) -> None:
    assert got.shape == want.shape
    for field in want.dtype.names or ():
        assert_close(got[field], want[field])
    if want.dtype.kind in "fc":
        tolerance = 2e-4 if np.finfo(want.dtype).bits == 32 else 1e-9
        np.testing.assert_allclose(
            got, want, rtol=0, atol=tolerance * np.abs(want[np.isfinite(want)]).max(initial=0), strict=True
        )
    elif not want.dtype.names:
        np.testing.assert_array_equal(got, want, strict=True)


def assert_gives_its_numbers(case: str, script: str, run: Run) -> None:
    got = run(script, **np.load(FOLDERS[case] / "in.npz"))
    for name, want in np.load(FOLDERS[case] / "want.npz").items():
        assert_close(got[name], want)


@pytest.mark.parametrize("case", NAMES)
def test_a_live_kernel_and_its_recording_give_the_same_numbers(case: str, run: Run) -> None:
    with loopscope.record() as recording:
        kernel = kernel_of(case)
    for script in (loopscope.script(kernel), recording.script(kernel)):
        assert loopscope.check(script).errors == []
        assert_gives_its_numbers(case, script, run)


@pytest.mark.parametrize("case", LOOPY_ERRS)
def test_a_fault_of_loopys_own_is_found(case: str) -> None:
    with loopscope.record() as recording:
        kernel_of(case)
    last = loopscope.check(recording).steps[-1]
    assert (last.function, last.verdict) == ("ls.same_as", "changes")
