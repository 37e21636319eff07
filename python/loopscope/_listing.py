"""A live kernel as the lines of script that make it."""

from collections.abc import Iterator, Sequence
from typing import Any

import loopy as lp

from . import _domains
from ._declarations import Declarations, inline_temporaries
from ._errors import within
from ._expressions import Printer
from ._nesting import Nesting, iname_tags
from ._numbers import type_text
from ._settling import with_cleared_saves, with_loopys_types
from ._statements import rule_lines, statement_lines
from ._text import comment, identifier, quoted
from ._unit import Unit


def listing(unit: Unit, variable: str, written: Sequence[str] | None = None) -> str:
    """Leaves the unit in `variable`.

    What is open is settled as loopy will settle it. But if further steps follow, `written` orders the loops.
    """
    unit, entry = with_loopys_types(unit) if written is None else unit, unit.entry()
    variables, blocks, pending = {entry: variable}, [], [entry]
    for name in pending:
        kernel = with_cleared_saves(unit.kernels[name])
        show = Printer(unit, kernel.substitutions, _scope(kernel))
        is_callee = name != entry or not unit.entrypoints
        with within(f"the kernel {name!r}"):
            creation = _creation(kernel, name, show, Nesting(kernel, written), is_callee)
            blocks.append("\n".join([*_omissions(kernel), f"{variables[name]} = {creation}", *_tagging(kernel, variables[name])]))
        for callee in show.callees:
            if callee not in variables:
                variables[callee] = f"{variable}_{identifier(callee)}"
                pending.append(callee)
    text = "\n".join(reversed(blocks))
    if len(variables) > 1:
        text += f"\n{variable} = lp.merge([{', '.join(variables.values())}])"
    return ("import pyopencl as cl\n" if "cl.cltypes." in text else "") + text


def _scope(kernel: Any) -> frozenset[str]:
    return frozenset([*kernel.inames, *kernel.arg_dict, *kernel.temporary_variables])


def _creation(kernel: Any, name: str, show: Printer, nesting: Nesting, is_callee: bool) -> str:
    inline = inline_temporaries(kernel)
    scope = _scope(kernel)
    domains = [quoted(_domains.domain_text(domain, scope)) for domain in kernel.domains if _domains.inames(domain)]
    lines = [*rule_lines(kernel, show), *statement_lines(kernel, show, nesting, inline)]
    arguments = [
        domains[0] if len(domains) == 1 else _list(domains) if domains else '"{:}"',
        "\n    ".join(['"""', *lines, '"""']),
        _list(list(Declarations(kernel, show, is_callee).lines(inline))),
        f"name={quoted(identifier(name))}",
        *_keywords(kernel, nesting),
    ]
    return f"lp.{'make_function' if is_callee else 'make_kernel'}(\n    " + ",\n    ".join(arguments) + ")"


def _keywords(kernel: Any, nesting: Nesting) -> Iterator[str]:
    if assumptions := _domains.condition(kernel.assumptions, _scope(kernel)):
        yield f"assumptions={quoted(assumptions)}"
    if nesting.priorities:
        yield f"loop_priority=[{', '.join(quoted(', '.join(map(identifier, nest))) for nest in nesting.priorities)}]"
    slabs = {name: pair for name, pair in sorted(kernel.iname_slab_increments.items()) if any(pair) and name in kernel.inames}
    if slabs:
        entries = (f"{quoted(identifier(name))}: ({int(first)}, {int(last)})" for name, (first, last) in slabs.items())
        yield f"iname_slab_increments={{{', '.join(entries)}}}"
    if kernel.index_dtype.numpy_dtype.name != "int32":
        yield f"index_dtype={type_text(kernel.index_dtype.numpy_dtype)}"


def _tagging(kernel: Any, variable: str) -> Iterator[str]:
    tags = [f"{identifier(name)}:{tag}" for name, own in iname_tags(kernel).items() for tag in own]
    if kernel.options.insert_gbarriers:
        yield f"{variable} = lp.set_options({variable}, insert_gbarriers=True)"
    if tags:
        yield f"{variable} = lp.tag_inames({variable}, {quoted(', '.join(tags))})"
    if _cooperates(kernel):
        yield f"{variable} = ls.define({variable})  # Work-items work together here, so the tags are part of the meaning."


def _cooperates(kernel: Any) -> bool:
    """Whether its work-items may meet at a barrier or in local memory, so that it need not mean the same untagged."""
    axes = {name: tag[0] for name, tags in iname_tags(kernel).items() for tag in tags if tag.startswith(("g.", "l."))}
    local = {name for name, axis in axes.items() if axis == "l"}
    spaces = {name: temporary.address_space for name, temporary in kernel.temporary_variables.items()}
    for statement in kernel.instructions:
        written = {spaces.get(name) for name in statement.assignee_var_names()}
        if axes and isinstance(statement, lp.BarrierInstruction):
            return True
        if (local and lp.AddressSpace.LOCAL in written) or (lp.auto in written and local & statement.write_dependency_names()):
            return True
    return False


def _omissions(kernel: Any) -> Iterator[str]:
    """Foreign text acts through the functions and names that it defines, and a use of those is refused."""
    if left_out := [part for part in ("preambles", "preamble_generators", "symbol_manglers") if getattr(kernel, part)]:
        yield comment(f"This kernel's {' and '.join(left_out)} are left out.")


def _list(items: list[str]) -> str:
    return "[" + "".join(f"\n        {item}," for item in items) + "\n    ]" if items else "[]"
