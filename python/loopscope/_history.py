"""Which of the recorded calls led to a kernel."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import loopy as lp

from . import _domains
from ._calls import Call
from ._errors import Unsupported
from ._listing import listing
from ._unit import Unit


@dataclass(eq=False)
class Version:
    """A unit, and where it came from. With a parent but no call, other code made it."""

    unit: Unit
    parent: "Version | None" = None
    call: Call | None = None
    # The call's other kernels.
    others: list["Version"] = field(default_factory=list)
    # The call took this one kernel of the unit.
    part: str | None = None

    def lineage(self) -> list["Version"]:
        """From the first version to this one."""
        versions = [self]
        while versions[-1].parent:
            versions.append(versions[-1].parent)
        return versions[::-1]


class History:
    def __init__(self, calls: list[Call]) -> None:
        self._calls = calls
        self._texts: dict[tuple[int, ...], str | None] = {}

    def of(self, unit: Unit, end: int | None = None) -> Version:
        """Follows a unit back through the calls before `end`."""
        last = version = Version(unit)
        end = len(self._calls) if end is None else end
        while end:
            if found := self._maker(version.unit, end):
                end, version.part = found
                version.call = self._calls[end]
                first, *others = version.call.inputs
                version.parent = Version(_within(version.unit, first, version.part))
                version.others = [self.of(Unit.of(other), end) for other in others]
            elif relative := self._relative(version.unit, end):
                end, source = relative
                if self.are_alike(source, version.unit):
                    version.unit = source
                    continue
                version.parent = Version(source)
            else:
                break
            version = version.parent
        return last

    def kernel_names(self) -> frozenset[str]:
        """The kernels that the recorded calls put together."""
        merged = (Unit.of(call.result).kernels for call in self._calls)
        return frozenset(name for kernels in merged if len(kernels) > 1 for name in kernels)

    def are_alike(self, first: Unit, second: Unit) -> bool:
        """Whether they differ only in what a script leaves out, such as the target."""
        return _identity(first) == _identity(second) or self._text(first) == self._text(second) is not None

    def _text(self, unit: Unit) -> str | None:
        key = _identity(unit)
        if key not in self._texts:
            try:
                self._texts[key] = listing(replace(unit, source=None), "knl")
            except Unsupported:
                self._texts[key] = None
        return self._texts[key]

    def _maker(self, unit: Unit, end: int) -> tuple[int, str | None] | None:
        """The last call that gave this very unit, or one kernel of it, which is then named."""
        for at in reversed(range(end)):
            result = self._calls[at].result
            if _identity(Unit.of(result)) == _identity(unit):
                return at, None
            if part := next((name for name, kernel in unit.kernels.items() if kernel is result), None):
                return at, part
        return None

    def _relative(self, unit: Unit, end: int) -> tuple[int, Unit] | None:
        """The recorded unit that other code made this one from, and how many calls came before it.

        Kernels are immutable, so a changed copy shares the rest of its parts with the original. A kernel that shares
        none is a new one, whatever it is called, unless it is a whole copy of a call's result.
        """
        own, calls = set(_parts(unit)), list(enumerate(self._calls[:end]))
        results = [(at + 1, call.result) for at, call in calls]
        inputs = [(at, kernel) for at, call in calls for kernel in call.inputs]

        def kinship(seen: tuple[int, Any]) -> tuple[int, int]:
            return len(own.intersection(_parts(Unit.of(seen[1])))), seen[0]

        def as_unit(seen: tuple[int, Any]) -> tuple[int, Unit]:
            return seen[0], _within(unit, seen[1], getattr(seen[1], "name", None))

        nearest = max(results + inputs, key=kinship)
        if kinship(nearest)[0]:
            return as_unit(nearest)
        return next((it for it in map(as_unit, reversed(results)) if self.are_alike(it[1], unit)), None)


def _within(unit: Unit, kernel: Any, part: str | None) -> Unit:
    """The unit with `kernel` in the place of its `part`. A translation unit brings all its own."""
    if isinstance(kernel, lp.TranslationUnit):
        return Unit.of(kernel)
    if part not in unit.kernels:
        return replace(Unit.of(kernel), functions=unit.functions)
    return Unit(unit.kernels | {part: kernel}, unit.functions, unit.entrypoints)


def _identity(unit: Unit) -> tuple[int, ...]:
    return tuple(sorted(map(id, unit.kernels.values())))


def _parts(unit: Unit) -> Iterator[int]:
    for kernel in unit.kernels.values():
        yield from map(id, (kernel, kernel.assumptions, *kernel.instructions, *kernel.domains, *kernel.inames.values()))


def written_order(earlier: list[str], unit: Unit) -> list[str]:
    """The inames as the domains list them, but with new ones in the place of the `earlier` one that they replace."""
    listed = [name for kernel in unit.kernels.values() for domain in kernel.domains for name in _domains.inames(domain)]
    new = [name for name in listed if name not in earlier]
    place = next((at for at, name in enumerate(earlier) if name not in listed), len(earlier))
    return [*earlier[:place], *new, *(name for name in earlier[place:] if name in listed)]
