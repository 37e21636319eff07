"""Optimise each naive kernel in a folder for a GPU, time it beside a peer, and print a table.

    python3 bench/gpu_nests.py target/release/loopscope bench/gpu_nests   # needs CuPy, for cuBLAS

A C file or a script gets a row for each comment such as `// sizes: n=100 m=20`, and one such as
`// options: --reassociate` is passed to the optimiser. Results are checked at the size that is timed.

A file named `matmul`, `sum`, `transpose` or `stencil` whose one size is `n` must have the arguments of that script in
examples/fast. It is compared with numpy, and timed beside cuBLAS or that script. Any other is compared with, and timed
beside, what `optimize --for cpu` makes of it.
"""

import argparse
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import jobs_float32 as known
import numpy as np
import problems

PROBLEMS = {"matmul": known.matmul, "sum": known.total, "transpose": known.transpose, "stencil": known.stencil}
# The scripts in examples/fast are timed at the next multiple of this, which one of them assumes.
MULTIPLE = 64


@dataclass
class Bench:
    binary: str
    backends: list[str]
    device: str
    scratch: Path

    def rows(self, source: Path) -> Iterator[str]:
        text = source.read_text()
        options = " ".join(comments("options", text)).split()
        for sizes in comments("sizes", text) or [""]:
            parameters = [f"--param={size}" for size in sizes.split()]
            script = self.optimized(source, "gpu", parameters + options)
            n = re.fullmatch(r"n=(\d+)", sizes.strip())
            if source.stem in PROBLEMS and n:
                results = self.beside_known_peer(source.stem, script, int(n[1]))
            else:
                results = self.beside_cpu(script, self.optimized(source, "cpu", parameters + options), parameters)
            for backend, result in zip(self.backends, results, strict=True):
                yield f"| `{source.name}` | {sizes.strip()} | {backend} | {result} |"

    def optimized(self, source: Path, machine: str, options: list[str]) -> Path:
        script = self.scratch / f"{source.stem}_{machine}.py"
        script.write_bytes(subprocess.check_output([self.binary, "optimize", source, "--for", machine, *options]))
        return script

    def beside_known_peer(self, name: str, script: Path, n: int) -> Iterator[str]:
        problem = PROBLEMS[name](n)
        for backend in self.backends:
            ours = problems.checked_seconds(self.binary, script, problem, backend, self.device, self.scratch)
            if name == "matmul":
                peer, theirs = known.CUBLAS, known.cublas_seconds(problem)
            else:
                size = -(-n // MULTIPLE) * MULTIPLE
                peer, path = f"`fast/{name}.py` at {size}", problems.ROOT / f"examples/fast/{name}.py"
                seconds = problems.bench_seconds(self.binary, path, *self.on(backend), f"--param=n={size}")
                theirs = seconds * (n / size) ** max(array.ndim for array in problem.inputs.values())
            yield f"{problem.rate(ours)} | {peer}: {problem.rate(theirs)} | {theirs / ours:.2f}"

    def beside_cpu(self, script: Path, peer: Path, parameters: list[str]) -> Iterator[str]:
        on_cpu = ["--backend", "c", "--device", known.C_COMPILER, *parameters]
        wanted, theirs = self.outputs(peer, on_cpu), problems.bench_seconds(self.binary, peer, *on_cpu)
        for backend in self.backends:
            for name, got in self.outputs(script, self.on(backend) + parameters).items():
                want = wanted[name].astype(complex)
                if not np.linalg.norm(got - want) <= 1e-4 * np.linalg.norm(want):
                    raise SystemExit(f"`{name}` of {script.name} is wrong on {backend}, or is not finite")
            ours = problems.bench_seconds(self.binary, script, *self.on(backend), *parameters)
            yield f"{1e3 * ours:,.3f} ms | One core: {1e3 * theirs:,.3f} ms | {theirs / ours:.2f}"

    def on(self, backend: str) -> list[str]:
        return ["--backend", backend, "--device", self.device]

    def outputs(self, script: Path, arguments: list[str]) -> dict[str, problems.Array]:
        saved = self.scratch / "out.npz"
        subprocess.run([self.binary, "run", script, *arguments, "--outputs", saved], check=True, stdout=subprocess.DEVNULL)
        return dict(np.load(saved))


def comments(key: str, text: str) -> list[str]:
    return re.findall(rf"^(?://|#) {key}:(.*)", text, re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backends", nargs="+", default=["cuda"], metavar="NAME", help="default: cuda")
    parser.add_argument("--device", default="NVIDIA", help="part of its name; default: %(default)s")
    options = parser.parse_args()
    sources = sorted([*options.folder.glob("*.c"), *options.folder.glob("*.py")])
    if not sources:
        parser.error(f"there is no C file or script in {options.folder}")
    print("| Kernel | Sizes | Back end | loopscope | Peer | Ratio |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.binary, options.backends, options.device, Path(scratch))
        for source in sources:
            for row in bench.rows(source):
                print(row, flush=True)


if __name__ == "__main__":
    main()
