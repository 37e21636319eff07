"""Softmax and layer normalisation of rows, beside torch."""

import importlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from problems import Job, Jobs, Problem, cuda_seconds, on_nvidia, random

ROWS, WIDTH = 16384, 4096


def softmax(_: Path) -> Iterator[Job]:
    x = 20 * random(ROWS, WIDTH) - 10
    want = np.exp(x - x.max(axis=1, keepdims=True))
    want /= want.sum(axis=1, keepdims=True)
    torch = importlib.import_module("torch")
    rows = torch.from_numpy(x).cuda()
    problem = Problem(ROWS, {"x": x}, "y", want, 2 * x.nbytes / 1e9, "GB/s", atol=0)
    yield Job("softmax", problem, "torch", cuda_seconds(lambda: torch.softmax(rows, 1)), on_nvidia("cuda"))


def layernorm(_: Path) -> Iterator[Job]:
    x, (gain, bias) = random(ROWS, WIDTH), random(2, WIDTH)
    centred = x - x.mean(axis=1, keepdims=True)
    want = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5) * gain + bias
    torch = importlib.import_module("torch")
    rows, *parameters = (torch.from_numpy(array).cuda() for array in (x, gain, bias))
    seconds = cuda_seconds(lambda: torch.nn.functional.layer_norm(rows, (WIDTH,), *parameters))
    problem = Problem(ROWS, {"x": x, "gain": gain, "bias": bias}, "y", want, 2 * x.nbytes / 1e9, "GB/s")
    yield Job("layernorm", problem, "torch", seconds, on_nvidia("cuda"))


GPU: Jobs = {"softmax": softmax, "layernorm": layernorm}
