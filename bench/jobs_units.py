"""The product and attention in float16, on tensor cores. Their peers come from torch."""

import functools
import importlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from problems import Job, Jobs, Problem, cuda_seconds, on_nvidia

BATCH, HEADS, LENGTH, WIDTH = 4, 16, 4096, 64


def normal(*shape: int) -> NDArray[np.float16]:
    """Tensor cores draw less power on numbers of one sign, and then run faster than on real data."""
    return np.random.default_rng(shape).standard_normal(shape, dtype=np.float32).astype(np.float16)


def product(script: str, _: Path) -> Iterator[Job]:
    torch, n = importlib.import_module("torch"), 4096
    a, b = normal(2, n, n)
    want = a.astype(np.float32) @ b.astype(np.float32)
    left, right = (torch.from_numpy(it).cuda() for it in (a, b))
    out = torch.empty_like(left)
    seconds = cuda_seconds(lambda: torch.matmul(left, right, out=out))
    problem = Problem(n, {"a": a, "b": b}, "c", want, 2 * n**3 / 1e12, "TFLOP/s", {"m": n}, atol=1e-2)
    yield Job(f"cuda/{script}", problem, "cuBLAS", seconds, on_nvidia("cuda"))


def attention(_: Path) -> Iterator[Job]:
    torch, kernels = importlib.import_module("torch"), importlib.import_module("torch.nn.attention")
    arrays = normal(3, BATCH * HEADS, LENGTH, WIDTH)
    operands = torch.from_numpy(arrays).cuda()
    heads = zip(*operands.float(), strict=True)
    want = torch.stack([torch.softmax(q @ k.T / WIDTH**0.5, dim=1) @ v for q, k, v in heads]).cpu().numpy()
    q, k, v = operands.view(3, BATCH, HEADS, LENGTH, WIDTH)
    with kernels.sdpa_kernel(kernels.SDPBackend.FLASH_ATTENTION):
        seconds = cuda_seconds(lambda: torch.nn.functional.scaled_dot_product_attention(q, k, v))
    inputs, work = dict(zip(["q", "key", "v"], arrays, strict=True)), 4 * BATCH * HEADS * LENGTH**2 * WIDTH / 1e12
    problem = Problem(LENGTH, inputs, "o", want, work, "TFLOP/s", {"heads": BATCH * HEADS}, rtol=2e-3, atol=2e-4)
    yield Job("cuda/attention", problem, "FlashAttention in torch", seconds, on_nvidia("cuda"))


GPU: Jobs = {
    "matmul_mma": functools.partial(product, "matmul_mma"),
    "matmul_wgmma": functools.partial(product, "matmul_wgmma"),
    "attention": attention,
}
