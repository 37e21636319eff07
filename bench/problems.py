"""What a row of kernels.py is made of, and how it is timed."""

import importlib
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
Array = NDArray[np.float32]
BATCH_SECONDS = 0.01


@dataclass
class Problem:
    n: int
    inputs: Mapping[str, NDArray[Any]]
    output: str
    want: NDArray[np.floating]
    work: float
    """In the numerator of `unit`."""
    unit: str
    other_sizes: dict[str, int] = field(default_factory=dict)
    rtol: float = 1e-4
    atol: float = 1e-5

    def sizes(self) -> dict[str, int]:
        return {**self.other_sizes, "n": self.n}

    def rate(self, seconds: float) -> str:
        return f"{self.work / seconds:,.0f} {self.unit}"


@dataclass
class Job:
    script: str
    """Its name in examples/fast."""
    problem: Problem
    peer: str
    peer_seconds: float | None
    """`None` if the peer is the script itself, on the first back end."""
    backends: dict[str, str]
    """Each back end's device."""


Jobs = dict[str, Callable[[Path], Iterator[Job]]]
"""For each name that the command line can pick, what makes its jobs, given a scratch folder."""


def on_nvidia(*backends: str) -> dict[str, str]:
    return dict.fromkeys(backends, "NVIDIA")


def random(*shape: int) -> Array:
    return np.random.default_rng(shape).random(shape, dtype=np.float32)


def cuda_seconds(work: Callable[[], object]) -> float:
    """In batches as long as those of `loopscope bench`, since a card that draws much power for long slows its clock."""
    cupy, repeats = importlib.import_module("cupy"), 1

    def batch() -> float:
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        for _ in range(repeats):
            work()
        end.record()
        end.synchronize()
        return float(cupy.cuda.get_elapsed_time(start, end)) / 1e3

    batch()
    while batch() < BATCH_SECONDS:
        repeats *= 4
    return statistics.median(batch() for _ in range(15)) / repeats


def bench_seconds(binary: str, *arguments: str | Path) -> float:
    return float(json.loads(subprocess.check_output([binary, "bench", *arguments, "--json"]))["seconds"]["median"])


def saved(problem: Problem, folder: Path) -> list[str | Path]:
    """Writes the inputs to a folder, and gives the arguments for a run on them."""
    arguments: list[str | Path] = [f"--param={name}={size}" for name, size in problem.sizes().items()]
    for name, array in problem.inputs.items():
        np.save(folder / f"{name}.npy", array)
        arguments += ["--inputs", folder / f"{name}.npy"]
    return arguments


def is_right(binary: str, problem: Problem, arguments: list[str | Path]) -> bool:
    """Whether a run succeeds, and gives what is wanted."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder) / "out.npz"
        ran = subprocess.run([binary, "run", *arguments, "--outputs", outputs], check=False, stdout=subprocess.DEVNULL)
        if ran.returncode:
            return False
        got = np.load(outputs)[problem.output]
    # A part at a time stays in the cache.
    parts = (np.array_split(np.atleast_1d(array), 256) for array in (got, problem.want))
    return all(np.allclose(ours, theirs, problem.rtol, problem.atol) for ours, theirs in zip(*parts, strict=True))


def checked_seconds(binary: str, script: Path, problem: Problem, backend: str, device: str, scratch: Path) -> float:
    """The time of a script whose result is right."""
    arguments: list[str | Path] = [script, "--backend", backend, "--device", device, *saved(problem, scratch)]
    if not is_right(binary, problem, arguments):
        raise SystemExit(f"{script.name} is wrong on {backend}")
    return bench_seconds(binary, *arguments)
