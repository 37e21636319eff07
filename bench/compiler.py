"""Time script to OpenCL beside loopy, and print a table.

    pip install loopy==2025.2 islpy==2025.2.5 pyopencl
    cargo build --release --example compile_time
    python3 bench/compiler.py target/release/examples/compile_time

Both sides run in a warm process, with no cache and with imports left out.
"""

import importlib
import os
import runpy
import statistics
import subprocess
import sys
import timeit
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def loopy_seconds(script: Path, runs: int) -> float:
    loopy = importlib.import_module("loopy")

    def generate() -> None:
        kernel = runpy.run_path(str(script))["knl"]
        loopy.generate_code_v2(kernel).device_code()

    return statistics.median(timeit.repeat(generate, number=1, repeat=runs))


def our_seconds(program: str, script: Path) -> float:
    return float(subprocess.check_output([program, script]).split()[0])


def main(program: str) -> None:
    os.environ["LOOPY_NO_CACHE"] = "1"
    warnings.simplefilter("ignore")
    scripts = sorted(script for group in ("memory", "polybench") for script in ROOT.glob(f"tests/cases/{group}/*/kernel.py"))
    loopy_seconds(scripts[0], 1)
    times = {script.parent.name: (loopy_seconds(script, 3), our_seconds(program, script)) for script in scripts}
    worst = min(times, key=lambda name: times[name][0] / times[name][1])
    tiles = ROOT / "bench/register_tiles.py"
    theirs, ours = (statistics.geometric_mean(column) for column in zip(*times.values(), strict=True))
    rows = {
        f"Geometric mean of {len(times)} cases": (theirs, ours),
        f"The least gain, `{worst}`": times[worst],
        "`bench/register_tiles.py`": (loopy_seconds(tiles, 1), our_seconds(program, tiles)),
    }
    print("| Script | loopy | loopscope | Ratio |\n| --- | --- | --- | --- |")
    for name, (theirs, ours) in rows.items():
        print(f"| {name} | {1e3 * theirs:,.0f} ms | {1e3 * ours:.2f} ms | {theirs / ours:.0f} |")


if __name__ == "__main__":
    main(sys.argv[1])
