"""The order of statements and loops. loopy leaves it to its scheduler, and a script says it."""

from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

from loopy.kernel.data import ForceSequentialTag, InameImplementationTag

from . import _domains
from ._errors import Unsupported
from ._functions import is_loopys


def iname_tags(kernel: Any) -> dict[str, list[str]]:
    """The tags that say how loops run. The others are for the library that made the kernel."""
    tags = {
        name: sorted(tag_text(tag) for tag in iname.tags if isinstance(tag, InameImplementationTag))
        for name, iname in kernel.inames.items()
    }
    return {name: own for name, own in sorted(tags.items()) if own}


def tag_text(tag: Any) -> str:
    if not is_loopys(tag):
        raise Unsupported(f"the iname tag {type(tag).__name__} belongs to foreign code")
    return "for" if isinstance(tag, ForceSequentialTag) else str(tag)


def statements_in_order(kernel: Any) -> list[Any]:
    """As the kernel is linearized or else listed, as far as dependencies and groups that conflict allow."""
    scheduled = [getattr(item, "insn_id", getattr(item, "originating_insn_id", None)) for item in kernel.linearization or ()]
    places = {id_: at for at, id_ in enumerate(scheduled)}
    listed = sorted(kernel.instructions, key=lambda statement: places.get(statement.id, -1))
    ranks = {statement.id: at for at, statement in enumerate(listed)}
    sorter = TopologicalSorter({ranks[it.id]: [ranks[id_] for id_ in it.happens_after if id_ in ranks] for it in listed})
    try:
        sorter.prepare()
    except CycleError:
        return listed
    ready: list[int] = []
    ordered: list[Any] = []
    unfinished, begun = Counter(group for statement in listed for group in statement.groups), set[str]()
    while sorter.is_active():
        ready = sorted([*ready, *sorter.get_ready()])
        active = {group for group in begun if unfinished[group]}
        rank = next((it for it in ready if active.isdisjoint(listed[it].conflicts_with_groups)), ready[0])
        ordered.append(listed[rank])
        begun |= listed[rank].groups
        unfinished.subtract(listed[rank].groups)
        ready.remove(rank)
        sorter.done(rank)
    return ordered


class Nesting:
    """Which loop is outside which. Where loopy has a choice it goes by the alphabet, unless `written` gives an order."""

    def __init__(self, kernel: Any, written: Sequence[str] | None) -> None:
        entered = [item.iname for item in kernel.linearization or () if hasattr(item, "iname")]
        preferred = dict.fromkeys([*entered, *(written or ()), *sorted(kernel.inames)])
        tags = iname_tags(kernel)
        self._levels = {name: _level(tags.get(name, [])) for name in kernel.inames}
        self._ranks = {name: (self._levels.get(name), at) for at, name in enumerate(preferred)}
        self._members: dict[str, set[tuple[str, str]]] = {name: set() for name in kernel.inames}
        for statement in kernel.instructions:
            for name in statement.within_inames:
                self._members[name] |= {(statement.id, "terms"), (statement.id, "result")}
            for name in statement.reduction_inames():
                self._members[name].add((statement.id, "terms"))
        self._parents = {name: _domains.parameters(it) for it in kernel.domains for name in _domains.inames(it)}
        known = (tuple(name for name in nest if name in kernel.inames) for nest in kernel.loop_priority)
        self.priorities = sorted({part for nest in known for part in self._obeyed(nest) if len(part) > 1})
        self._wishes = {pair for nest in self.priorities for pair in combinations(nest, 2)}

    def of(self, statement: Any) -> list[str]:
        """Its inames, from the outside in."""
        pending, ordered = sorted(statement.within_inames, key=self._ranks.__getitem__), []
        while pending:
            free = (inner for inner in pending if not any(self._precedes(outer, inner) for outer in pending))
            ordered.append(next(free, pending[0]))
            pending.remove(ordered[-1])
        return ordered

    def _precedes(self, outer: str, inner: str) -> bool:
        holds_more = self._members[outer] > self._members[inner]
        return holds_more or outer in self._parents[inner] or (outer, inner) in self._wishes

    def _encloses(self, outer: str, inner: str) -> bool:
        """loopy enters a loop once, so one that holds more than all of another's statements is outside it."""
        are_loops = self._levels[outer] == self._levels[inner] == _LOOP
        return are_loops and bool(self._members[inner]) and self._members[outer] > self._members[inner]

    def _obeyed(self, nest: tuple[str, ...]) -> list[tuple[str, ...]]:
        """loopy passes over the part of a priority that would split a loop, where loopscope would split it."""
        pairs = list(combinations(nest, 2))
        obeyed: list[tuple[str, ...]] = [(outer, inner) for outer, inner in pairs if not self._encloses(inner, outer)]
        return [nest] if len(obeyed) == len(pairs) else obeyed


_GROUP, _LOCAL, _LOOP, _LANE = range(4)


def _level(tags: list[str]) -> int:
    levels = {"g": _GROUP, "l": _LOCAL, "ilp": _LANE, "vec": _LANE}
    return min((levels.get(tag.split(".")[0], _LOOP) for tag in tags), default=_LOOP)
