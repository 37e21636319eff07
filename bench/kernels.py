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
Array = NDArray[np.float32]


@dataclass
class Job:
    script: str
    n: int
    inputs: dict[str, Array]
    output: str
    want: NDArray[np.floating]
    work: float
    """In the numerator of `unit`."""
    unit: str
    peer: str
    peer_seconds: float
    backends: dict[str, str]
    """Each back end's device."""


def random(*shape: int) -> Array:
    return np.random.default_rng(shape).random(shape, dtype=np.float32)


def matmul(script: str, n: int, peer: str, time: Callable[[Array, Array], float], backends: dict[str, str]) -> Job:
    a, b = random(2, n, n)
    return Job(script, n, {"a": a, "b": b}, "c", a @ b, 2 * n**3 / 1e9, "GFLOP/s", peer, time(a, b), backends)


def cpu_jobs() -> Iterator[Job]:
    def openblas(a: Array, b: Array) -> float:
        out = np.empty_like(a)
        return statistics.median(timeit.repeat(lambda: np.matmul(a, b, out=out), number=1, repeat=17)[2:])

    yield matmul("matmul_cpu", 1024, "OpenBLAS, one thread", openblas, {"c": C_COMPILER})


def gpu_jobs(scratch: Path) -> Iterator[Job]:
    cupy = importlib.import_module("cupy")

    def seconds(work: Callable[[], object], repeats: int = 10) -> float:
        batches = []
        for _ in range(17):
            start, end = cupy.cuda.Event(), cupy.cuda.Event()
            start.record()
            for _ in range(repeats):
                work()
            end.record()
            end.synchronize()
            batches.append(float(cupy.cuda.get_elapsed_time(start, end)) / 1e3 / repeats)
        return statistics.median(batches[2:])

    def cublas(a: Array, b: Array) -> float:
        left, right, out = cupy.asarray(a), cupy.asarray(b), cupy.asarray(a)
        return seconds(lambda: cupy.matmul(left, right, out=out))

    every = dict.fromkeys(["cuda", "opencl", "wgpu"], "NVIDIA")
    native = dict.fromkeys(["cuda", "opencl"], "NVIDIA")
    yield matmul("matmul", 4096, "cuBLAS without TF32", cublas, every)

    side = 16384
    count, grid = side * side, random(side, side)
    x, size = grid.ravel(), grid.nbytes / 1e9
    subprocess.run(["nvcc", "-O3", "-arch=native", ROOT / "bench/cub.cu", "-o", scratch / "cub"], check=True)
    cub_sum, cub_scan = map(float, subprocess.check_output([scratch / "cub", str(count)]).split())
    yield Job("sum", count, {"x": x}, "total", np.array(x.sum(dtype=float)), size, "GB/s", "CUB", cub_sum, native)
    yield Job("scan", count, {"x": x}, "y", x.cumsum(dtype=float), 2 * size, "GB/s", "CUB", cub_scan, native)

    source, copied = cupy.asarray(x), cupy.asarray(x)
    copy = seconds(lambda: cupy.copyto(copied, source))
    yield Job("transpose", side, {"a": grid}, "b", grid.T, 2 * size, "GB/s", "device copy", copy, native)
    want = np.zeros_like(grid)
    want[1:-1, 1:-1] = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:] - 4 * grid[1:-1, 1:-1]
    yield Job("stencil", side, {"u": grid}, "v", want, 2 * size, "GB/s", "device copy", copy, native)


def measure(binary: str, job: Job, scratch: Path) -> Iterator[str]:
    inputs = []
    for name, array in job.inputs.items():
        np.save(scratch / f"{name}.npy", array)
        inputs += ["--inputs", str(scratch / f"{name}.npy")]
    for backend, device in job.backends.items():
        script = str(ROOT / f"examples/fast/{job.script}.py")
        common = [script, "--backend", backend, "--device", device, "--param", f"n={job.n}"]
        outputs = scratch / "out.npz"
        subprocess.run([binary, "run", *common, *inputs, "--outputs", outputs], check=True, stdout=subprocess.DEVNULL)
        if not np.allclose(np.load(outputs)[job.output], job.want, rtol=1e-4, atol=1e-5):
            raise SystemExit(f"{job.script} is wrong on {backend}")
        ours = json.loads(subprocess.check_output([binary, "bench", *common, "--json"]))["seconds"]["median"]
        rates = [f"{job.work / seconds:,.0f} {job.unit}" for seconds in (ours, job.peer_seconds)]
        yield f"| `{job.script}.py`, n = {job.n} | {backend} | {rates[0]} | {job.peer}: {rates[1]} | {job.peer_seconds / ours:.2f} |"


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
