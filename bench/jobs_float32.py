"""The product, sum, scan, transposition and stencil in float32."""

import functools
import importlib
import statistics
import subprocess
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from problems import ROOT, Job, Jobs, Problem, cuda_seconds, on_nvidia, random

C_COMPILER = "gcc -O3 -march=native -mprefer-vector-width=512 -ffp-contract=fast"
CUBLAS = "cuBLAS without TF32"
SIDE = 16384
# WebGPU promises buffers of 128 MiB, which hold this many floats, or a square of this side.
WEBGPU_LENGTH, WEBGPU_SIDE = 2**25, 5760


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


def cpu_product(_: Path) -> Iterator[Job]:
    product = matmul(1024)
    a, b = product.inputs.values()
    out = np.empty_like(a)
    openblas = statistics.median(timeit.repeat(lambda: np.matmul(a, b, out=out), number=1, repeat=17)[2:])
    yield Job("matmul_cpu", product, "OpenBLAS, one thread", openblas, {"c": C_COMPILER})


def cublas_seconds(product: Problem) -> float:
    cupy = importlib.import_module("cupy")
    left, right = map(cupy.asarray, product.inputs.values())
    out = cupy.empty_like(left)
    return cuda_seconds(lambda: cupy.matmul(left, right, out=out))


def gpu_product(_: Path) -> Iterator[Job]:
    product = matmul(4096)
    yield Job("matmul", product, CUBLAS, cublas_seconds(product), on_nvidia("cuda", "opencl", "wgpu"))


@functools.cache
def cub_seconds(scratch: Path) -> dict[str, float]:
    subprocess.run(["nvcc", "-O3", "-arch=native", ROOT / "bench/cub.cu", "-o", scratch / "cub"], check=True)
    seconds = subprocess.check_output([scratch / "cub", str(SIDE * SIDE)]).split()
    return dict(zip(["sum", "scan"], map(float, seconds), strict=True))


def through_wgpu(script: str, problem: Problem) -> Job:
    return Job(script, problem, "CUDA", None, on_nvidia("cuda", "wgpu"))


def beside_cub(script: str, problem: Callable[[int], Problem], scratch: Path) -> Iterator[Job]:
    yield Job(script, problem(SIDE * SIDE), "CUB", cub_seconds(scratch)[Path(script).name], on_nvidia("cuda", "opencl"))
    yield through_wgpu(script, problem(WEBGPU_LENGTH))


def beside_copy(script: str, problem: Callable[[int], Problem], _: Path) -> Iterator[Job]:
    cupy = importlib.import_module("cupy")
    source = cupy.asarray(random(SIDE * SIDE))
    copied = cupy.empty_like(source)
    copy = cuda_seconds(lambda: cupy.copyto(copied, source))
    yield Job(script, problem(SIDE), "device copy", copy, on_nvidia("cuda", "opencl"))
    yield through_wgpu(script, problem(WEBGPU_SIDE))


CPU: Jobs = {"matmul_cpu": cpu_product}
GPU: Jobs = {
    "matmul": gpu_product,
    "sum": functools.partial(beside_cub, "sum", total),
    "scan": functools.partial(beside_cub, "cuda/scan", scan),
    "transpose": functools.partial(beside_copy, "transpose", transpose),
    "stencil": functools.partial(beside_copy, "stencil", stencil),
}
