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
from collections.abc import Iterator
from pathlib import Path

# OpenBLAS reads this as it loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from problems import ROOT, Job, Jobs, checked_seconds


def all_jobs(machine: str) -> Jobs:
    modules = [importlib.import_module(path.stem) for path in sorted((ROOT / "bench").glob("jobs_*.py"))]
    return {name: jobs for module in modules for name, jobs in getattr(module, machine.upper(), {}).items()}


def measure(binary: str, job: Job, scratch: Path) -> Iterator[str]:
    script, problem, theirs = ROOT / f"examples/fast/{job.script}.py", job.problem, job.peer_seconds
    sizes = ", ".join(f"{name} = {size}" for name, size in problem.sizes().items())
    for backend, device in job.backends.items():
        ours = checked_seconds(binary, script, problem, backend, device, scratch)
        if theirs is None:
            theirs = ours
            continue
        rates = f"{problem.rate(ours)} | {job.peer}: {problem.rate(theirs)}"
        yield f"| `{script.name}`, {sizes} | {backend} | {rates} | {theirs / ours:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("machine", choices=["cpu", "gpu"])
    parser.add_argument("scripts", nargs="*", help="time only these, such as `sum`")
    options = parser.parse_args()
    jobs = all_jobs(options.machine)
    if unknown := set(options.scripts) - set(jobs):
        parser.error(f"there is no {', '.join(sorted(unknown))}; choose from {', '.join(jobs)}")
    print("| Script | Back end | loopscope | Peer | Ratio |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.scripts or jobs:
            for job in jobs[name](Path(folder)):
                for row in measure(options.binary, job, Path(folder)):
                    print(row, flush=True)


if __name__ == "__main__":
    main()
