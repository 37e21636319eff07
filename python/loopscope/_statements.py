"""A kernel's rules and statements, in the kernel language."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any

import loopy as lp

from ._errors import Unsupported, within
from ._expressions import Printer, string_tags
from ._nesting import Nesting, statements_in_order
from ._text import identifier


def rule_lines(kernel: Any, show: Printer) -> Iterator[str]:
    for name, rule in kernel.substitutions.items():
        with within(f"the rule {name!r}"):
            body = replace(show, scope=frozenset([*(show.scope or ()), *rule.arguments]))(rule.expression)
        yield f"{identifier(name)}({', '.join(map(identifier, rule.arguments))}) := {body}"


def statement_lines(kernel: Any, show: Printer, nesting: Nesting, inline: dict[str, str]) -> Iterator[str]:
    """`inline` has the `<type>` of each temporary that is declared where it is first assigned."""
    undeclared, heritage = dict(inline), _heritage(kernel)
    placed = []
    for statement in statements_in_order(kernel):
        with within(f"the statement {statement.id!r}"):
            # A condition with no subscript may be what keeps another's in range.
            conditions = sorted(map(show, statement.predicates), key=lambda text: (text.count("["), text))
            blocks = [f"for {identifier(name)}" for name in nesting.of(statement)] + [f"if {it}" for it in conditions]
            placed.append((blocks, f"{_action(statement, show, undeclared)}  {{{', '.join(_attributes(statement, heritage))}}}"))
    return _nested(placed, 0)


def _nested(placed: list[tuple[list[str], str]], depth: int) -> Iterator[str]:
    """Each line comes with the heads of its blocks. Loops that hold the same lines share one `for`."""
    for head, group in groupby(placed, lambda line: line[0][depth : depth + 1]):
        members = list(group)
        if not head:
            yield from (line for _, line in members)
            continue
        columns = list(zip(*(blocks[depth:] for blocks, _ in members), strict=False))
        loops = [
            it[0].removeprefix("for ") for it in takewhile(lambda it: it[0].startswith("for ") and len(set(it)) == 1, columns)
        ]
        yield f"for {', '.join(loops)}" if loops else head[0]
        yield from (f"    {line}" for line in _nested(members, depth + max(len(loops), 1)))
        yield "end"


def _action(statement: Any, show: Printer, undeclared: dict[str, str]) -> str:
    if isinstance(statement, lp.BarrierInstruction):
        return "... gbarrier" if statement.synchronization_kind == "global" else "... lbarrier"
    if isinstance(statement, lp.NoOpInstruction):
        return "... nop"
    if isinstance(statement, lp.CInstruction):
        if statement.code.strip():
            raise Unsupported(f"a CInstruction is foreign code: {statement.code.strip()[:60]!r}")
        return "... nop"
    if not isinstance(statement, (lp.Assignment, lp.CallInstruction)):
        raise Unsupported(f"loopscope has no statement of the class {type(statement).__name__}")
    targets = ", ".join(undeclared.pop(variable_name(target), "") + show(target) for target in statement.assignees)
    return f"{targets} = {show(statement.expression)}" if targets else show(statement.expression)


def variable_name(target: Any) -> str:
    """The name of a target that is a whole variable, or else nothing."""
    return str(target.name) if target.mapper_method == "map_variable" else ""


def _attributes(statement: Any, heritage: set[str]) -> Iterator[str]:
    if any(getattr(order, "instances_rel", None) is not None for order in statement.happens_after.values()):
        raise Unsupported("loopscope has no dependency between single iterations, as `HappensAfter.instances_rel` gives")
    yield f"id={identifier(statement.id)}"
    if statement.depends_on_is_final or statement.happens_after:
        yield f"dep={'*' if statement.depends_on_is_final else ''}{_joined(statement.happens_after)}"
    if not statement.within_inames and heritage & statement.read_dependency_names():
        yield "inames="
    if statement.no_sync_with:
        yield "nosync=" + ":".join(sorted(f"{identifier(id_)}@{identifier(scope)}" for id_, scope in statement.no_sync_with))
    lists = {
        "groups": statement.groups,
        "conflicts": statement.conflicts_with_groups,
        "tags": string_tags(statement.tags),
    }
    yield from (f"{key}={_joined(names)}" for key, names in lists.items() if names)
    if statement.priority:
        yield f"priority={int(statement.priority)}"
    for atomicity in getattr(statement, "atomicity", ())[:1]:
        yield "init" if isinstance(atomicity, lp.AtomicInit) else "atomic"
    if isinstance(statement, lp.BarrierInstruction) and statement.mem_kind != statement.synchronization_kind:
        yield f"mem_kind={identifier(statement.mem_kind)}"


def _heritage(kernel: Any) -> set[str]:
    """The names through which a statement outside all `for` blocks might inherit the inames of another."""
    passing = (it for it in kernel.instructions if it.within_inames - it.write_dependency_names())
    written = {name for statement in passing for name in statement.assignee_var_names()}
    return written | set(kernel.substitutions) if written else set()


def _joined(names: Iterable[str]) -> str:
    return ":".join(sorted(map(identifier, names)))
