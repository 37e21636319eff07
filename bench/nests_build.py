"""Builds the programs that nests.py times: a C function by gcc and by Polly, and loopscope's replacement by gcc."""

import ast
import hashlib
import json
import math
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

DRIVER = Path(__file__).resolve().parent / "nests_driver.c"
POLLY = ["-mllvm", "-polly", "-mllvm", "-polly-vectorizer=stripmine"]
EXACT = "-ffp-contract=off"


class Failure(Exception):
    pass


class NoNest(Failure):
    """The importer refuses the file."""


@dataclass
class Tools:
    loopscope: str
    gcc: str
    clang: str
    flags: list[str]
    preprocessing: list[str]
    """The options `-I` and `-D`."""
    optimizing: list[str]
    threads: int


@dataclass
class Built:
    name: str
    steps: int
    optimizer_seconds: float
    key: str
    """It changes with all that the peers' times and results depend on, but the machine."""


@dataclass
class Declared:
    """A parameter or a global."""

    element: str
    name: str
    lengths: list[str]
    """The first is empty if the declaration does not give it."""
    is_pointer: bool


def output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{Path(command[0]).name} failed with status {done.returncode}\n{done.stderr}{done.stdout}")
    return done.stdout


def build(tools: Tools, source: Path, name: str, folder: Path) -> Built:
    folder.mkdir(parents=True, exist_ok=True)
    sizes = sizes_of(tools, source)
    parameters = [f"--param={size}={value}" for size, value in sizes.items()]
    start = time.perf_counter()
    aim = ["--for=cpu", f"--threads={tools.threads}", *tools.optimizing, *parameters]
    advice = json.loads(output(tools.loopscope, "optimize", source, *tools.preprocessing, *aim, "--json"))
    seconds, steps = time.perf_counter() - start, sum(len(tactic["steps"]) for tactic in advice["tactics"])
    script = folder / "script.py"
    script.write_text(advice["script"])
    judged = json.loads(output(tools.loopscope, "check", script, "--json"))["steps"]
    for step in judged[len(judged) - steps :]:
        if step["verdict"] != "preserves":
            raise Failure(f"the verdict of {step['call']} is `{step['verdict']}`")

    code = output(tools.loopscope, "gen", script, "--target=c")
    (folder / "ours.c").write_text(code)
    heading = re.search(r"^// Call this as the original.*\n([\w ]+?) (\w+)\(([^{]*)\) \{", code, re.MULTILINE)
    if not heading:
        raise Failure("the generated C cannot replace the function; `loopscope gen` says why")
    externs = re.findall(r"^extern (.*);", code, re.MULTILINE)
    call = caller(tools, source, sizes, heading, externs)
    (folder / "call.h").write_text(call)
    addresses = "".join(f"(void *)&{declared(it).name}, " for it in externs)
    exports = f"void (*const timed)(void) = (void (*)(void)){heading[2]};\nvoid *const timed_globals[] = {{{addresses}0}};\n"
    (folder / "original_unit.c").write_text(f'#define main unused_main\n#include "{source.resolve()}"\n{exports}')
    (folder / "ours_unit.c").write_text('#include "ours.c"\n' + "".join(f"{it};\n" for it in externs) + exports)
    compile_all(tools, folder)
    facts = [source.read_text(), call, DRIVER.read_text(), tools.gcc, tools.clang, tools.flags, tools.preprocessing]
    return Built(name, steps, seconds, hashlib.sha256(repr([*facts, POLLY]).encode()).hexdigest()[:16])


def sizes_of(tools: Tools, source: Path) -> dict[str, int]:
    """Those that the importer finds in the file, unless a line such as `// sizes: n=100 m=20` gives others."""
    try:
        found = re.search(r"parameters=(\{.*\})", output(tools.loopscope, "import", source, *tools.preprocessing))
    except Failure as failure:
        raise NoNest(failure) from failure
    sizes: dict[str, int] = ast.literal_eval(found[1]) if found else {}
    line = re.search(r"^// sizes:(.*)", source.read_text(), re.MULTILINE)
    return sizes | {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", line[1] if line else "")}


def declared(text: str) -> Declared:
    parts = re.fullmatch(r"([\w ]+?) (\(?\*)?(\w+)\)?((?:\[.*\])?)", re.sub(r"\b(const|volatile) ", "", text))
    if not parts:
        raise Failure(f"the declaration `{text}` is not understood")
    return Declared(parts[1], parts[3], [""] * bool(parts[2]) + re.findall(r"\[(.*?)\]", parts[4]), bool(parts[2]))


def inferred_shape(tools: Tools, source: Path, name: str, sizes: dict[str, int]) -> list[int]:
    """The shape that an array needs for its subscripts."""
    script = output(tools.loopscope, "export", source, *tools.preprocessing)
    shape = re.search(rf'GlobalArg\("{name}",.*?shape=(\(.*?\))(?:, \w+=|\),?$)', script, re.MULTILINE)
    if not shape:
        raise Failure(f"nothing gives the length of `{name}`")
    return [eval(str(length), {"max": max, "min": min}, sizes) for length in ast.literal_eval(shape[1])]


def caller(tools: Tools, source: Path, sizes: dict[str, int], heading: re.Match[str], externs: list[str]) -> str:
    """The functions that the driver needs for this heading. The function's own names are only those of parameters."""
    returns, listed = heading[1], " ".join(heading[3].split())
    parameters = [declared(it) for it in listed.split(", ") if it != "void"]
    variables = parameters + [declared(it) for it in externs]
    prepare, fill, summarise, arguments = [], [], [], []

    def valued(length: str) -> str:
        return re.sub(r"[A-Za-z_]\w*", lambda name: str(sizes.get(name[0], 3)), length)

    for at, it in enumerate(variables):
        is_global, data = at >= len(parameters), f"data[{at}]"
        lengths = [f"(size_t)({valued(length)})" for length in it.lengths]
        if it.lengths and not it.lengths[0]:
            shape = inferred_shape(tools, source, it.name, sizes)
            rows = len(shape) - len(lengths) + 1
            lengths = [str(length) for length in shape] if rows > 1 else [str(math.prod(shape[:1])), *lengths[1:]]
        count, address = " * ".join(["(size_t)1", *lengths]), f"timed_globals[{at - len(parameters)}]"
        if is_global and not it.is_pointer:
            prepare.append(f"{data} = {address};")
        else:
            prepare.append(f"{data} = allocate(sizeof({it.element}) * {count});")
            prepare += [f"*(void **){address} = {data};"] * is_global
        if lengths:
            is_square = f"{lengths[0]} == {lengths[1]}" if len(lengths) == 2 else "0"
            fill.append(f"FILL({it.element}, {data}, {count}, {lengths[-1]}, {is_square})")
        else:
            other = 1.25 + at / 64 if it.element in ("float", "double") else 3
            fill.append(f"*({it.element} *){data} = {sizes.get(it.name, other)};")
        summarise.append(f"DIGEST({it.element}, {data}, {count})")
        arguments += [data if lengths else f"*({it.element} *){data}"] * (not is_global)

    types = ", ".join("void *" if it.lengths else it.element for it in parameters) or "void"
    call = f"(({returns} (*)({types}))timed)({', '.join(arguments)});"
    lines = ["#include <stdbool.h>", "#include <stddef.h>", "#include <sys/types.h>"]
    lines += ["extern void (*const timed)(void);", "extern void *const timed_globals[];", f"static void *data[{len(variables) + 1}];"]
    if returns != "void":
        lines.append(f"static {returns} result;")
        call = f"result = {call}"
        summarise.append(f"DIGEST({returns}, &result, 1)")
    for function, body in {"prepare": prepare, "fill": fill, "call": [call], "summarise": summarise}.items():
        lines += [f"static void {function}(void) {{", *(f"  {line}" for line in body), "}"]
    return "\n".join(lines) + "\n"


def compile_all(tools: Tools, folder: Path) -> None:
    """The linker drops the rest of the original's file, with whatever that would need from other files."""
    is_parallel = tools.threads > 1
    openmp = ["-fopenmp"] * is_parallel
    original, ours = [*tools.preprocessing, str(folder / "original_unit.c")], [str(folder / "ours_unit.c")]
    commands = {
        "gcc": [tools.gcc, *original],
        "polly": [tools.clang, *POLLY, *["-mllvm", "-polly-parallel"] * is_parallel, *original],
        "ours": [tools.gcc, *openmp, *ours],
        "gcc_exact": [tools.gcc, EXACT, *original],
        "ours_exact": [tools.gcc, EXACT, *openmp, *ours],
    }
    driver = folder / "driver.o"
    output(tools.gcc, "-O2", "-I", folder, "-c", DRIVER, "-o", driver)
    for program, command in commands.items():
        unit = folder / f"{program}.o"
        output(*command, *tools.flags, "-ffunction-sections", "-fdata-sections", "-fPIE", "-c", "-o", unit)
        linking = ["-Wl,--gc-sections", "-Wl,-rpath,$ORIGIN/..", "-pthread", "-lm", *openmp]
        output(tools.gcc, driver, unit, *linking, "-o", folder / program)
        unit.unlink()
    driver.unlink()
