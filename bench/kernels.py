"""Time the scripts in examples/fast beside the best libraries, and print a table.

    python3 bench/kernels.py target/release/loopscope gpu   # needs CuPy and nvcc
    python3 bench/kernels.py target/release/loopscope cpu

Each result is first compared with its reference, at the size that is timed. The rows come from the files `jobs_*.py`
beside this one, each of which may have a table `CPU` and a table `GPU`.
"""

import argparse
import importlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

# OpenBLAS reads this as it loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from problems import ROOT, Job, Jobs, bench_seconds, is_right, saved


class Run(NamedTuple):
    job: Job
    backend: str
    arguments: list[str | Path]


def all_jobs(machine: str) -> Jobs:
    modules = [importlib.import_module(path.stem) for path in sorted((ROOT / "bench").glob("jobs_*.py"))]
    return {name: jobs for module in modules for name, jobs in getattr(module, machine.upper(), {}).items()}


def runs(job: Job, scratch: Path) -> list[Run]:
    script, data = ROOT / f"examples/fast/{job.script}.py", saved(job.problem, Path(tempfile.mkdtemp(dir=scratch)))
    return [Run(job, name, [script, "--backend", name, "--device", device, *data]) for name, device in job.backends.items()]


def rows(binary: str, checked: Iterable[tuple[Run, bool]]) -> Iterator[str]:
    for (job, backend, arguments), is_sound in checked:
        sizes = ", ".join(f"{name} = {size}" for name, size in job.problem.sizes().items())
        start = f"| `{job.script}.py`, {sizes} | {backend} |"
        if not is_sound:
            yield f"{start} Wrong | | |"
        elif job.peer_seconds is None:
            job.peer_seconds = bench_seconds(binary, *arguments)
        else:
            ours, theirs = bench_seconds(binary, *arguments), job.peer_seconds
            yield f"{start} {job.problem.rate(ours)} | {job.peer}: {job.problem.rate(theirs)} | {theirs / ours:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("machine", choices=["cpu", "gpu"])
    parser.add_argument("scripts", nargs="*", help="time only these, such as `sum`")
    options = parser.parse_args()
    jobs = all_jobs(options.machine)
    if unknown := set(options.scripts) - set(jobs):
        parser.error(f"there is no {', '.join(sorted(unknown))}; choose from {', '.join(jobs)}")
    with tempfile.TemporaryDirectory() as folder:
        made = [job for name in options.scripts or jobs for job in jobs[name](Path(folder))]
        # Checks take most of the time, and go side by side. Whatever is timed has the machine to itself.
        with ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // 2)) as pool:
            every = [run for own in pool.map(lambda job: runs(job, Path(folder)), made) for run in own]
            verdicts = list(pool.map(lambda run: is_right(options.binary, run.job.problem, run.arguments), every))
        print("| Script | Back end | loopscope | Peer | Ratio |\n| --- | --- | --- | --- | --- |")
        for row in rows(options.binary, zip(every, verdicts, strict=True)):
            print(row, flush=True)
    if not all(verdicts):
        raise SystemExit("some results are wrong")


if __name__ == "__main__":
    main()
