"""Time `loopscope check` on large scripts, each beside one a tenth of its size, and print a table.

    cargo build --release
    python3 bench/check.py target/release/loopscope [OLDER_PROGRAM]

A time is the least of a few runs of the whole process, as processor time. Memory is the peak resident size.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_RUNS = 5
# No run is repeated once the runs have taken this many seconds.
PATIENCE = 3.0


def on_one_array(statement: str) -> Callable[[int], str]:
    return lambda count: (
        f"lines = [f'{statement}' for k in range({count})]\n"
        "knl = lp.make_kernel('{[i]: 0 <= i < n}', lines, seq_dependencies=True)\n"
        "knl = lp.split_iname(knl, 'i', 16)\n"
    )


def stencils(count: int) -> str:
    """Nests that pass their results back and forth between two arrays. Half of them are split."""
    return f"""
domains, lines = [], []
for k in range({count}):
    i, j, old, new = f"i{{k}}", f"j{{k}}", "ab"[k % 2], "ba"[k % 2]
    domains.append(f"{{{{[{{i}}, {{j}}]: 1 <= {{i}}, {{j}} < n - 1}}}}")
    lines.append(f"{{new}}[{{i}}, {{j}}] = {{old}}[{{i}}-1, {{j}}] + {{old}}[{{i}}+1, {{j}}] + {{old}}[{{i}}, {{j}}-1] + {{old}}[{{i}}, {{j}}+1]")
knl = lp.make_kernel(domains, lines, [lp.GlobalArg("a, b", np.float32, shape="n, n"), ...], seq_dependencies=True)
for k in range({count // 2}):
    knl = lp.split_iname(knl, f"i{{k}}", 16)
"""


FAMILIES: list[tuple[str, int, Callable[[int], str]]] = [
    ("independent statements on one array", 1000, on_one_array("o[i, {k}] = {k}*x[i]")),
    ("statements in sequence on one array", 1000, on_one_array("o[i] = o[i]*0.5 + x[i, {k}]")),
    ("stencil nests, half of them split", 100, stencils),
]


@dataclass
class Measure:
    seconds: float
    megabytes: float
    is_proved: bool

    def __str__(self) -> str:
        return f"{1e3 * self.seconds:,.0f} ms, {self.megabytes:.0f} MB" + ("" if self.is_proved else ", not proved")


def run_once(program: str, script: Path) -> Measure:
    with subprocess.Popen([program, "check", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        table = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
    bytes_in_unit = 1 if sys.platform == "darwin" else 1024
    is_proved = status == 0 and b"unknown" not in table and b"pending" not in table
    return Measure(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * bytes_in_unit / 1e6, is_proved)


def measure(program: str, script: Path) -> Measure:
    runs: list[Measure] = []
    while len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < PATIENCE:
        runs.append(run_once(program, script))
    return min(runs, key=lambda run: run.seconds)


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main(programs: list[str]) -> None:
    print_row(["Script", *programs])
    print_row(["---"] * (1 + len(programs)))
    for script in [ROOT / "bench/large.py", *sorted(ROOT.glob("examples/fast/*.py"))]:
        print_row([f"`{script.relative_to(ROOT)}`", *(str(measure(program, script)) for program in programs)])
    with tempfile.TemporaryDirectory() as folder:
        for title, count, text in FAMILIES:
            rows = []
            for size in (count // 10, count):
                script = Path(folder) / f"{size}.py"
                script.write_text(text(size))
                rows.append([measure(program, script) for program in programs])
                print_row([f"{size:,} {title}", *map(str, rows[-1])])
            print_row(["Their ratio", *(f"{large.seconds / small.seconds:.1f}" for small, large in zip(*rows, strict=True))])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(sys.argv[1:])
