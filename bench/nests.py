"""Optimise each C file in a folder, time the result beside gcc and Polly, and print a table.

    python3 bench/nests.py target/release/loopscope bench/nests
    python3 bench/nests.py target/release/loopscope FOLDER --threads 16 -I FOLDER/include -D LARGE

A file's sizes are those that `loopscope import` finds, or those of a line such as `// sizes: n=100 m=20`. Every step
must be `preserves`. The results must have gcc's bits at the size that is timed, if need be with `-ffp-contract=off`
on both sides. Folders of `-I` are not searched for nests.

To time on a machine that has only Python, build with `--build DIR`, copy that folder, and run `--time DIR` there.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from nests_build import Built, Failure, NoNest, Tools, build, output

MANIFEST = "built.json"


@dataclass
class Run:
    seconds: float
    digest: str
    not_finite: int


@dataclass
class Row:
    built: Built
    gcc: float
    polly: float
    ours: float
    result: str

    def gains(self) -> list[float]:
        return [peer / self.ours for peer in (self.gcc, self.polly, min(self.gcc, self.polly))]


class Timer:
    """Runs the programs in a folder. It keeps the peers' runs in the file `cache`, if that is given."""

    def __init__(self, folder: Path, threads: int, cache: Path | None) -> None:
        self.folder, self.threads, self.cache = folder, threads, cache
        self.known: dict[str, Run] = {}
        if cache and cache.exists():
            self.known = {key: Run(**run) for key, run in json.loads(cache.read_text()).items()}

    def run(self, built: Built, program: str) -> Run:
        once = ["once"] * program.endswith("_exact")
        seconds, digest, not_finite = output(self.folder.resolve() / built.name / program, *once).split()
        return Run(float(seconds), digest, int(not_finite))

    def peer(self, built: Built, program: str) -> Run:
        key = f"{built.name} {program} {built.key} {self.threads if program == 'polly' else 1}"
        if key not in self.known:
            self.known[key] = self.run(built, program)
            if self.cache:
                self.cache.write_text(json.dumps({key: asdict(run) for key, run in self.known.items()}, indent=1))
        return self.known[key]

    def row(self, built: Built) -> Row:
        gcc, polly, ours = self.peer(built, "gcc"), self.peer(built, "polly"), self.run(built, "ours")
        if ours.digest == gcc.digest:
            result = "equal"
        elif self.run(built, "ours_exact").digest == self.peer(built, "gcc_exact").digest:
            result = "equal without FMA"
        else:
            raise Failure("the results differ from those of the original")
        result += f", {gcc.not_finite} not finite" * bool(gcc.not_finite)
        return Row(built, gcc.seconds, polly.seconds, ours.seconds, result)


def sources(options: argparse.Namespace) -> dict[str, Path]:
    """Each file by its stem, or by its whole path if another has that stem too."""
    folder = options.folder.resolve()
    included = [path.resolve() for path in options.folders if folder in path.resolve().parents]
    files = sorted(file for file in folder.rglob("*.c") if not any(path in file.parents for path in included))
    stems = [file.stem for file in files]
    return {
        file.stem if stems.count(file.stem) == 1 else "-".join(file.relative_to(folder).with_suffix("").parts): file
        for file in files
    }


def chosen(names: list[str], only: list[str] | None) -> list[str]:
    unknown = set(only or []) - set(names)
    if unknown or not names:
        raise SystemExit(f"there is no nest {', '.join(sorted(unknown)) or 'here'}")
    return [name for name in names if not only or name in only]


def build_all(options: argparse.Namespace, folder: Path) -> None:
    preprocessing = [f"-I{path}" for path in options.folders] + [f"-D{define}" for define in options.defines]
    optimizing = shlex.split(options.optimize)
    tools = Tools(options.loopscope, options.gcc, options.clang, shlex.split(options.flags), preprocessing, optimizing, options.threads)
    files, built = sources(options), []
    failed: list[str] = []
    unread: list[str] = []
    folder.mkdir(parents=True, exist_ok=True)
    if options.threads > 1:
        shutil.copy(output(tools.gcc, "-print-file-name=libgomp.so.1").strip(), folder)
    for name in chosen(list(files), options.only):
        try:
            built.append(asdict(build(tools, files[name], name, folder / name)))
        except Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            (unread if isinstance(failure, NoNest) else failed).append(name)
    manifest = {"flags": options.flags, "threads": options.threads, "built": built, "failed": failed, "unread": unread}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1))
    if failed and options.build:
        raise SystemExit(f"Failed: {', '.join(failed)}.")


def time_all(options: argparse.Namespace, folder: Path) -> None:
    manifest = json.loads((folder / MANIFEST).read_text())
    threads, failed, rows = manifest["threads"], manifest["failed"], []
    os.environ["OMP_NUM_THREADS"] = str(threads)
    timer, built = Timer(folder, threads, options.cache), {it["name"]: Built(**it) for it in manifest["built"]}
    print(f"With `{manifest['flags']}` on {threads} thread{'s' * (threads > 1)}. Times are in milliseconds.\n")
    print("| Kernel | gcc | Polly | loopscope | Over gcc | Over Polly | Over the better | Steps | Optimiser | Result |")
    print("| --- " + "| ---: " * 8 + "| --- |")
    for name in filter(built.__contains__, chosen([*built, *failed, *manifest["unread"]], options.only)):
        try:
            row = timer.row(built[name])
        except Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            failed.append(name)
            continue
        rows.append(row)
        times = [f"{1e3 * seconds:,.2f}" for seconds in (row.gcc, row.polly, row.ours)]
        effort = [str(row.built.steps), f"{1e3 * row.built.optimizer_seconds:,.0f}"]
        print("|", " | ".join([name, *times, *(f"{gain:.2f}" for gain in row.gains()), *effort, row.result]), "|", flush=True)
    if rows:
        summarise(rows)
    if manifest["unread"]:
        print(f"The importer refuses {', '.join(manifest['unread'])}.")
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}.")


def summarise(rows: list[Row]) -> None:
    means = [f"**{statistics.geometric_mean(gains):.2f}**" for gains in zip(*(row.gains() for row in rows), strict=True)]
    print("| **Geometric mean** | | | |", " | ".join(means), "| | | |\n")
    for at, peer in enumerate(["gcc", "Polly"]):
        gain, name = min((row.gains()[at], row.built.name) for row in rows)
        print(f"The worst against {peer} is {name}, at {gain:.2f}.")
    seconds, name = max((row.built.optimizer_seconds, row.built.name) for row in rows)
    print(f"The optimiser took longest on {name}: {seconds:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("loopscope", nargs="?")
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--threads", type=int, default=1, metavar="N")
    parser.add_argument("-I", dest="folders", type=Path, action="append", default=[], metavar="DIR")
    parser.add_argument("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--flags", default="-O3 -march=native", help="for every compiler; default: %(default)s")
    parser.add_argument("--optimize", default="", metavar="OPTIONS", help="for `loopscope optimize`, such as '--cpu avx2'")
    parser.add_argument("--gcc", default="gcc")
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="reuse the peers' runs from this file, and add to it")
    places = parser.add_mutually_exclusive_group()
    places.add_argument("--keep", type=Path, metavar="DIR", help="leave the scripts, the C and the programs here")
    places.add_argument("--build", type=Path, metavar="DIR", help="the same, and time nothing")
    places.add_argument("--time", type=Path, metavar="DIR", help="time what was built here")
    options = parser.parse_args()
    if not options.time and not options.folder:
        parser.error("give the program and a folder, or `--time DIR`")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or options.build or options.time or Path(scratch)
        if not options.time:
            build_all(options, folder)
        if not options.build:
            time_all(options, folder)


if __name__ == "__main__":
    main()
