"""What a row of kernels.py is made of, and how it is timed."""

import importlib
import json
import statistics
import subprocess
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
Array = NDArray[np.float32]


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


def cuda_seconds(work: Callable[[], object], repeats: int = 10) -> float:
    cupy, batches = importlib.import_module("cupy"), []
    for _ in range(17):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        for _ in range(repeats):
            work()
        end.record()
        end.synchronize()
        batches.append(float(cupy.cuda.get_elapsed_time(start, end)) / 1e3 / repeats)
    return statistics.median(batches[2:])


def bench_seconds(binary: str, *arguments: str | Path) -> float:
    return float(json.loads(subprocess.check_output([binary, "bench", *arguments, "--json"]))["seconds"]["median"])


def checked_seconds(binary: str, script: Path, problem: Problem, backend: str, device: str, scratch: Path) -> float:
    """The time of a script whose result is numpy's."""
    inputs: list[str | Path] = []
    for name, array in problem.inputs.items():
        np.save(scratch / f"{name}.npy", array)
        inputs += ["--inputs", scratch / f"{name}.npy"]
    sizes = [f"--param={name}={size}" for name, size in problem.sizes().items()]
    common: list[str | Path] = [script, "--backend", backend, "--device", device, *sizes]
    outputs = scratch / "out.npz"
    subprocess.run([binary, "run", *common, *inputs, "--outputs", outputs], check=True, stdout=subprocess.DEVNULL)
    if not np.allclose(np.load(outputs)[problem.output], problem.want, rtol=problem.rtol, atol=problem.atol):
        raise SystemExit(f"{script.name} is wrong on {backend}")
    return bench_seconds(binary, *common)
