#!/usr/bin/env python3
"""Check the cases in this folder against real loopy, which this installs under target/ if need be.

Each case's kernel.py is run by loopy on an OpenCL device, on its in.npz, and must give its want.npz.
A line `# sizes: n=16 m=3` in a script chooses the sizes of the inputs that --write makes.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import importlib.util
import io
import json
import os
import re
import subprocess
import sys
import venv
import warnings
from pathlib import Path
from types import FrameType
from typing import Any

HERE = Path(__file__).resolve().parent
REQUIREMENTS = ["loopy==2025.2", "pyopencl", "pytest"]
DEFAULT_SIZES = {"n": 13, "m": 7}
OTHER_SIZE = 5

Arrays = dict[str, Any]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, default=[HERE], help="where to look for cases")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="make in.npz if it is missing, and want.npz")
    mode.add_argument("--export", metavar="BINARY", help="run what `BINARY export` makes of each script instead")
    args = parser.parse_args()

    if not all(importlib.util.find_spec(name) for name in ("loopy", "pyopencl", "pytest")):
        return rerun_with_loopy()
    warnings.simplefilter("ignore")
    peer = Peer()
    cases = sorted(script.parent for folder in args.folders for script in folder.rglob("kernel.py"))
    cases = [case for case in cases if args.write or has_result(case)]
    failed = 0
    for case in cases:
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                peer.check(case, args.write, args.export)
        except Exception as error:  # noqa: BLE001 (loopy raises many kinds, and each is one case's failure)
            failed += 1
            print(f"{case.name}: {type(error).__name__}: {str(error).strip()[:300]}", flush=True)
    check_plain_python()
    check_support_table(peer.lp)
    print(f"{len(cases) - failed} of {len(cases)} cases agree with loopy")
    return int(failed > 0 or not cases)


def has_result(case: Path) -> bool:
    """A script that changes its kernel's meaning is not meant to give its want.npz."""
    verdict = case / "verdict.json"
    return (case / "want.npz").exists() and (not verdict.exists() or json.loads(verdict.read_text())["legal"])


def rerun_with_loopy() -> int:
    home = HERE.parents[1] / "target" / "peer"
    python = str(home / "bin" / "python")
    print(f"installing {', '.join(REQUIREMENTS)} in {home}", flush=True)
    venv.create(home, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
    return subprocess.run([python, *sys.argv], check=False).returncode


def check_plain_python() -> None:
    """Each paragraph of python.txt ends in a comment with the value that it leaves in `x`."""
    for paragraph in (HERE / "python.txt").read_text().strip().split("\n\n"):
        source, wanted = paragraph.rsplit("\n# ", 1)
        names: dict[str, object] = {}
        exec(source, names)  # noqa: S102 (running the repository's own scripts is the point)
        if repr(names["x"]) != wanted:
            sys.exit(f"python.txt: Python gives {names['x']!r} for\n{paragraph}")


def check_support_table(loopy: object) -> None:
    """Every function and class that loopy exports has its place in the table of what is supported."""
    table = (HERE.parents[1] / "docs" / "loopy-support.md").read_text()
    public = [name for name, value in vars(loopy).items() if callable(value) and not name.startswith("_")]
    own = [name for name in public if getattr(loopy, name).__module__.startswith("loopy")]
    if missing := [name for name in own if f"`{name}`" not in table]:
        sys.exit(f"docs/loopy-support.md lacks {', '.join(missing)}")


class Peer:
    """Real loopy, and a device for it to run on."""

    def __init__(self) -> None:
        os.environ.setdefault("PYOPENCL_CTX", "0")
        self.np, self.lp, self.cl = (importlib.import_module(name) for name in ("numpy", "loopy", "pyopencl"))
        self.context = self.cl.create_some_context(interactive=False)
        self.queue = self.cl.CommandQueue(self.context)

    def check(self, case: Path, write: bool, exporter: str | None) -> None:
        source = (case / "kernel.py").read_text()
        if exporter:
            command = [exporter, "export", str(case / "kernel.py")]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                raise RuntimeError(done.stderr)
            source = done.stdout
        unit = self.subject(source)
        if write and not (case / "in.npz").exists():
            self.np.savez_compressed(case / "in.npz", **self.inputs(unit, source))
        given = dict(self.np.load(case / "in.npz"))
        if not write:
            given = {name: self.np.zeros_like(want) for name, want in self.np.load(case / "want.npz").items()} | given
        got = self.run(unit, given)
        if write:
            self.np.savez_compressed(case / "want.npz", **got)
        for name, want in self.np.load(case / "want.npz").items():
            if not self.same(got[name], want):
                raise ValueError(f"{name} differs")

    def subject(self, source: str) -> Any:
        """Run a script, and its test if it is one. Give `knl`, or else the last kernel."""
        names: dict[str, Any] = {"lp": self.lp, "np": self.np, "__name__": "__main__"}
        scopes = [names]

        def keep_locals(frame: FrameType, event: str, _: object) -> None:
            if event == "return" and frame.f_globals is names and re.match("test|main", frame.f_code.co_name):
                scopes.append(dict(frame.f_locals))

        sys.setprofile(keep_locals if re.search("def (test|main)", source) else None)
        try:
            exec(source, names)  # noqa: S102 (running the repository's own scripts is the point)
            for test in [value for name, value in names.items() if name.startswith("test")]:
                test(lambda: self.context, **first_parameters(test))
        finally:
            sys.setprofile(None)
        units = [value for value in scopes[-1].values() if isinstance(value, self.lp.TranslationUnit)]
        return scopes[-1].get("knl", units[-1])

    def inputs(self, unit: Any, source: str) -> Arrays:
        evaluate = importlib.import_module("pymbolic").evaluate
        chosen = re.findall(r"(\w+)=(\d+)", "".join(re.findall("# sizes:.*", source)))
        sizes = DEFAULT_SIZES | {name: int(size) for name, size in chosen}
        kernel, generator = unit.default_entrypoint, self.np.random.default_rng(1)
        values = [arg for arg in kernel.args if isinstance(arg, self.lp.ValueArg)]
        names = [arg.name for arg in values if arg.name in kernel.all_params()]
        given = {name: self.np.int32(sizes.get(name, OTHER_SIZE)) for name in names}
        for arg in kernel.args:
            if arg.is_input and arg.name not in given:
                shape = tuple(int(evaluate(length, given)) for length in getattr(arg, "shape", ()))
                dtype = self.np.dtype("float32") if arg.dtype is None else arg.dtype.numpy_dtype
                given[arg.name] = self.random(generator, shape, dtype)
        return given

    def random(self, generator: Any, shape: tuple[int, ...], dtype: Any) -> Any:
        array = self.np.zeros(shape, dtype)
        if dtype.names:
            for field in dtype.names:
                array[field] = self.random(generator, shape, dtype[field])
        elif dtype.kind in "fc":
            array[...] = generator.uniform(-1, 1, shape)
            if dtype.kind == "c":
                array.imag = generator.uniform(-1, 1, shape)
        else:
            array[...] = generator.integers(0, 9, shape)
        return array

    def run(self, unit: Any, given: Arrays) -> Arrays:
        """Give every array that the kernel writes. One that is not given starts as zeros."""
        kernel = unit.default_entrypoint
        given = {name: array for name, array in given.items() if name in kernel.arg_dict}
        open_types = {name: array.dtype for name, array in given.items() if kernel.arg_dict[name].dtype is None}
        unit = unit.with_kernel(self.lp.add_dtypes(kernel, open_types))
        execute = self.lp.set_options(unit, return_dict=True, write_code=False).executor(self.context)
        arguments = {name: self.laid_out(array, kernel.arg_dict[name]) for name, array in given.items()}
        # The first run only shows what loopy allocates for the arrays that are not given.
        _, allocated = execute(self.queue, out_host=True, **arguments)
        arguments = {name: self.np.zeros_like(array) for name, array in allocated.items()}
        arguments |= {name: self.laid_out(array, kernel.arg_dict[name]) for name, array in given.items()}
        _, results = execute(self.queue, out_host=True, **arguments)
        return {name: array.copy(order="C") for name, array in results.items()}

    def laid_out(self, array: Any, arg: Any) -> Any:
        if isinstance(arg, self.lp.ValueArg):
            return array[()]
        tags = list(arg.dim_tags or ())
        is_fortran = len(tags) > 1 and getattr(tags[0], "stride", None) == 1 and tags[-1].stride != 1
        return array.astype(arg.dtype.numpy_dtype if arg.dtype else array.dtype, order="F" if is_fortran else "C")

    def same(self, got: Any, want: Any) -> bool:
        if want.dtype.names:
            return all(self.same(got[field], want[field]) for field in want.dtype.names)
        if got.shape != want.shape or got.dtype != want.dtype:
            return False
        if want.dtype.kind not in "fc":
            return bool(self.np.array_equal(got, want))
        tolerance = 2e-4 if self.np.finfo(want.dtype).bits <= 32 else 1e-9
        scale = self.np.abs(want[self.np.isfinite(want)]).max(initial=0)
        return bool(self.np.allclose(got, want, rtol=0, atol=tolerance * scale, equal_nan=True))


def first_parameters(test: object) -> dict[str, object]:
    """The first case of each `pytest.mark.parametrize` on a test."""
    parameters: dict[str, object] = {}
    for mark in getattr(test, "pytestmark", []):
        names, cases = mark.args
        parameters |= {names: cases[0]} if isinstance(names, str) else dict(zip(names, cases[0], strict=True))
    return parameters


if __name__ == "__main__":
    sys.exit(main())
