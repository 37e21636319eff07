"""Time the scripts in examples/fast beside cuBLAS, CUB, a device copy and OpenBLAS, and print a table.

    python3 bench/kernels.py target/release/loopscope gpu   # needs CuPy and nvcc
    python3 bench/kernels.py target/release/loopscope cpu

Each result is first compared with numpy's, at the size that is timed.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# OpenBLAS reads this as it loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
C_COMPILER = "gcc -O3 -march=native -mprefer-vector-width=512 -ffp-contract=fast"
CUBLAS = "cuBLAS without TF32"
Array = NDArray[np.float32]


@dataclass
class Problem:
    n: int
    inputs: dict[str, Array]
    output: str
    want: NDArray[np.floating]
    work: float
    """In the numerator of `unit`."""
    unit: str

    def rate(self, seconds: float) -> str:
        return f"{self.work / seconds:,.0f} {self.unit}"


@dataclass
class Job:
    script: str
    problem: Problem
    peer: str
    peer_seconds: float
    backends: dict[str, str]
    """Each back end's device."""


def random(*shape: int) -> Array:
    return np.random.default_rng(shape).random(shape, dtype=np.float32)


def matmul(n: int) -> Problem:
    a, b = random(2, n, n)
    return Problem(n, {"a": a, "b": b}, "c", a @ b, 2 * n**3 / 1e9, "GFLOP/s")


def total(n: int) -> Problem:
    x = random(n)
    return Problem(n, {"x": x}, "total", np.array(x.sum(dtype=float)), x.nbytes / 1e9, "GB/s")


def scan(n: int) -> Problem:
    x = random(n)
    return Problem(n, {"x": x}, "y", x.cumsum(dtype=float), 2 * x.nbytes / 1e9, "GB/s")


def transpose(n: int) -> Problem:
    a = random(n, n)
    return Problem(n, {"a": a}, "b", a.T, 2 * a.nbytes / 1e9, "GB/s")


def stencil(n: int) -> Problem:
    u = random(n, n)
    want = np.zeros_like(u)
    want[1:-1, 1:-1] = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]
    return Problem(n, {"u": u}, "v", want, 2 * u.nbytes / 1e9, "GB/s")


def cpu_jobs() -> Iterator[Job]:
    product = matmul(1024)
    a, b = product.inputs.values()
    out = np.empty_like(a)
    openblas = statistics.median(timeit.repeat(lambda: np.matmul(a, b, out=out), number=1, repeat=17)[2:])
    yield Job("matmul_cpu", product, "OpenBLAS, one thread", openblas, {"c": C_COMPILER})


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


def cublas_seconds(product: Problem) -> float:
    cupy = importlib.import_module("cupy")
    left, right = map(cupy.asarray, product.inputs.values())
    out = cupy.empty_like(left)
    return cuda_seconds(lambda: cupy.matmul(left, right, out=out))


def gpu_jobs(scratch: Path) -> Iterator[Job]:
    every = dict.fromkeys(["cuda", "opencl", "wgpu"], "NVIDIA")
    native = dict.fromkeys(["cuda", "opencl"], "NVIDIA")
    product = matmul(4096)
    yield Job("matmul", product, CUBLAS, cublas_seconds(product), every)

    side = 16384
    subprocess.run(["nvcc", "-O3", "-arch=native", ROOT / "bench/cub.cu", "-o", scratch / "cub"], check=True)
    cub_sum, cub_scan = map(float, subprocess.check_output([scratch / "cub", str(side * side)]).split())
    yield Job("sum", total(side * side), "CUB", cub_sum, native)
    yield Job("scan", scan(side * side), "CUB", cub_scan, native)

    cupy = importlib.import_module("cupy")
    source = cupy.asarray(random(side * side))
    copied = cupy.empty_like(source)
    copy = cuda_seconds(lambda: cupy.copyto(copied, source))
    yield Job("transpose", transpose(side), "device copy", copy, native)
    yield Job("stencil", stencil(side), "device copy", copy, native)


def bench_seconds(binary: str, *arguments: str | Path) -> float:
    return float(json.loads(subprocess.check_output([binary, "bench", *arguments, "--json"]))["seconds"]["median"])


def checked_seconds(binary: str, script: Path, problem: Problem, backend: str, device: str, scratch: Path) -> float:
    """The time of a script whose result is numpy's."""
    inputs: list[str | Path] = []
    for name, array in problem.inputs.items():
        np.save(scratch / f"{name}.npy", array)
        inputs += ["--inputs", scratch / f"{name}.npy"]
    common: list[str | Path] = [script, "--backend", backend, "--device", device, "--param", f"n={problem.n}"]
    outputs = scratch / "out.npz"
    subprocess.run([binary, "run", *common, *inputs, "--outputs", outputs], check=True, stdout=subprocess.DEVNULL)
    if not np.allclose(np.load(outputs)[problem.output], problem.want, rtol=1e-4, atol=1e-5):
        raise SystemExit(f"{script.name} is wrong on {backend}")
    return bench_seconds(binary, *common)


def measure(binary: str, job: Job, scratch: Path) -> Iterator[str]:
    script, problem = ROOT / f"examples/fast/{job.script}.py", job.problem
    for backend, device in job.backends.items():
        ours = checked_seconds(binary, script, problem, backend, device, scratch)
        rates = f"{problem.rate(ours)} | {job.peer}: {problem.rate(job.peer_seconds)}"
        yield f"| `{script.name}`, n = {problem.n} | {backend} | {rates} | {job.peer_seconds / ours:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("machine", choices=["cpu", "gpu"])
    parser.add_argument("scripts", nargs="*", help="time only these, such as `sum`")
    options = parser.parse_args()
    print("| Script | Back end | loopscope | Peer | Ratio |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for job in cpu_jobs() if options.machine == "cpu" else gpu_jobs(Path(folder)):
            if not options.scripts or job.script in options.scripts:
                for row in measure(options.binary, job, Path(folder)):
                    print(row, flush=True)


if __name__ == "__main__":
    main()
