"""A kernel's history as a script that runs.

loopscope applies each step itself, and may name what a step makes otherwise than loopy does. So the script is tried,
and where a line fails, the kernel as loopy had it takes over.
"""

import enum
from dataclasses import dataclass, replace
from itertools import count

from ._history import History, Version, written_order
from ._listing import listing
from ._report import Report
from ._text import comment, identifier, quoted
from ._unit import Unit


class Way(enum.IntEnum):
    """How a version is written. Each is tried when the one before it fails."""

    # As its call.
    CALL = enum.auto()
    # As its call, on the kernel that loopy gave to that.
    CALL_ON_LIVE = enum.auto()
    # In full, and compared with the one before.
    COMPARED = enum.auto()
    # In full, as the script's start.
    AFRESH = enum.auto()


@dataclass
class Block:
    text: str
    # The version to write in another way if the block's last line fails.
    version: Version | None = None


class Replay:
    def __init__(self, history: History, last: Version) -> None:
        self._history, self._last = history, last
        self._ways: dict[Version, Way] = {}
        self._reasons: dict[Version, str] = {}
        self._numbers = count(1)

    def script(self) -> str:
        while True:
            self._numbers = count(1)
            blocks = self._chain(self._last, "knl")
            if not any(block.version for block in blocks):
                return _joined(blocks)
            audit = self._audit()
            report = Report.of(_joined(blocks + audit))
            if not self._gives_way(blocks, report):
                return _joined(blocks + audit if _objects(report, _joined(blocks).count("\n")) else blocks)

    def _audit(self) -> list[Block]:
        """Compares the steps' result with loopy's. It stays in the script unless it is proved, or a step is in doubt already."""
        if self._way(self._last) >= Way.COMPARED:
            return []
        return self._compared(self._last, "knl", None, "loopy's own result is not proved to be what these steps give here.")

    def _gives_way(self, blocks: list[Block], report: Report) -> bool:
        """Finds the first line that was refused, and chooses the next way to write its version."""
        stepped = {step.line for step in report.steps}
        refusals = {error.line: error.message for error in report.errors if error.line not in stepped}
        line = 0
        for block in blocks:
            line += block.text.count("\n") + 1
            if (version := block.version) and line in refusals:
                way = Way(self._way(version) + 1)
                if way == Way.CALL_ON_LIVE and not (version.parent and self._way(version.parent) < Way.COMPARED):
                    way = Way.COMPARED
                self._ways[version], self._reasons[version] = way, refusals[line]
                return True
        return False

    def _way(self, version: Version) -> Way:
        if version.parent is None:
            return Way.AFRESH
        way = self._ways.get(version, Way.CALL if version.call and not version.call.obstacle else Way.COMPARED)
        # A library that builds a kernel piece by piece may transform it on the way.
        return Way.AFRESH if way == Way.COMPARED and _new_outputs(version.parent.unit, version.unit) else way

    def _chain(self, last: Version, variable: str) -> list[Block]:
        blocks: list[Block] = []
        order: list[str] = []
        lineage = last.lineage()
        start = max(at for at, version in enumerate(lineage) if self._way(version) == Way.AFRESH)
        for at, version in enumerate(lineage):
            earlier, order = order, written_order(order, version.unit)
            # The loops of the kernel that is run nest as loopy will nest them. Before that, steps may yet order them.
            written = None if version is self._last else order
            if at == start:
                blocks += self._start(version, variable, written)
            elif at > start:
                blocks += self._next(version, variable, earlier, written)
        return blocks

    def _start(self, version: Version, variable: str, written: list[str] | None) -> list[Block]:
        blocks = [Block(self._listing(version, variable, written))]
        if version.parent:
            outputs = _new_outputs(version.parent.unit, version.unit)
            reason = f"it also writes {', '.join(outputs)}" if outputs else self._reasons[version]
            blocks.insert(
                0, Block(comment(f"Earlier steps are left out, as this kernel cannot be compared with theirs: {reason}"))
            )
        return blocks

    def _next(self, version: Version, variable: str, earlier: list[str], written: list[str] | None) -> list[Block]:
        way, call, parent = self._way(version), version.call, version.parent
        if call is None or parent is None:
            return self._compared(version, variable, written, "Other code made this kernel of the one above.", version)
        reason = call.obstacle or self._reasons.get(version)
        if way == Way.COMPARED:
            if self._history.are_alike(parent.unit, version.unit):
                return [Block(comment(f"lp.{call.function} changed nothing that a script holds."))]
            return self._compared(
                version, variable, written, f"lp.{call.function} made this. It is no step here: {reason}", version
            )
        blocks = []
        if way == Way.CALL_ON_LIVE:
            why = f"The next step needs the kernel above as loopy has it: {reason}"
            blocks = self._compared(parent, variable, earlier, why, version)
        inputs = [f"{variable}[{quoted(identifier(version.part))}]" if version.part else variable]
        for other in version.others:
            inputs.append(f"other_{next(self._numbers)}")
            blocks += self._chain(other, inputs[-1])
        text = f"{variable}.with_kernel({call.text(inputs)})" if version.part else call.text(inputs)
        return [*blocks, Block(f"{variable} = {text}", version)]

    def _compared(
        self, version: Version, variable: str, written: list[str] | None, why: str, blamed: Version | None = None
    ) -> list[Block]:
        live = f"live_{next(self._numbers)}"
        return [
            Block(f"\n{comment(why)}\n{self._listing(version, live, written)}"),
            Block(f"{variable} = ls.same_as({live}, {variable})", blamed),
        ]

    def _listing(self, version: Version, variable: str, written: list[str] | None) -> str:
        return listing(replace(version.unit, awaited=self._history.kernel_names()), variable, written)


def _new_outputs(before: Unit, after: Unit) -> list[str]:
    known = {name for kernel in before.kernels.values() for name in kernel.arg_dict}
    kernel = after.kernels[after.entry()]
    return sorted(kernel.get_written_variables().intersection(kernel.arg_dict) - known)


def _joined(blocks: list[Block]) -> str:
    return "".join(f"{block.text}\n" for block in blocks)


def _objects(report: Report, lines: int) -> bool:
    """Whether the audit, which follows so many lines, found another result, or a doubt or a race that no step had made."""
    races = [step.line for step in report.steps if step.witness and step.witness["kind"] == "race"]
    if races:
        return min(races) > lines
    is_doubted = any(step.line <= lines and step.verdict == "unknown" for step in report.steps)
    objections = {"changes"} if is_doubted else {"changes", "unknown"}
    return any(step.line > lines and step.verdict in objections for step in report.steps[-1:])
