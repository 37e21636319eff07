"""What loopy would settle later, where loopscope would settle it otherwise."""

import re
from dataclasses import replace
from typing import Any

import loopy as lp
from loopy.kernel.data import ConcurrentTag

from ._numbers import numpy_type
from ._unit import Unit


def with_loopys_types(unit: Unit) -> Unit:
    """The two infer a few types differently. Once every input has one, loopy's are known."""
    kernel = unit.kernels[unit.entry()]
    untyped = [it for it in (*kernel.args, *kernel.temporary_variables.values()) if it.dtype in (None, lp.auto)]
    sizes = kernel.all_params()
    if unit.source is None or not untyped or any(getattr(it, "is_input", False) and it.name not in sizes for it in untyped):
        return unit
    try:
        typed = lp.infer_unknown_types(unit.source)[kernel.name]
    except Exception:  # noqa: BLE001 (a kernel that loopy fails on is the very one that a bug report needs)
        return unit
    arguments = [it.copy(dtype=typed.arg_dict[it.name].dtype) for it in kernel.args]
    temporaries = {name: it.copy(dtype=typed.temporary_variables[name].dtype) for name, it in kernel.temporary_variables.items()}
    return replace(unit, kernels=unit.kernels | {kernel.name: kernel.copy(args=arguments, temporary_variables=temporaries)})


def with_cleared_saves(kernel: Any) -> Any:
    """`save_and_reload_temporaries` also copies what idle work-items never wrote, and to read that is an error here."""
    for save in [it for it in kernel.instructions if re.search(r"\.save(_\d+)?$", it.id)]:
        name = getattr(save.expression, "aggregate", save.expression).name
        dtype = numpy_type(kernel.get_var_descriptor(name).dtype)
        barrier, loops = _launch(kernel, save.id)
        writers = {id_ for id_ in kernel.writer_map()[name] if _launch(kernel, id_) == (barrier, loops)}
        if any(".reload" in id_ for id_ in writers) or (dtype is not None and dtype.names):
            continue
        after = frozenset([barrier] if barrier else [])
        clear = lp.Assignment(save.expression, 0, id=f"{save.id}_clear", depends_on=after, within_inames=save.within_inames)
        statements = [it.copy(depends_on=it.depends_on | {clear.id}) if it.id in writers else it for it in kernel.instructions]
        kernel = kernel.copy(instructions=[clear, *statements])
    return kernel


def _launch(kernel: Any, id_: str) -> tuple[str | None, set[str]]:
    """What tells a statement's launch from the others: the barrier before it, and the host's loops around it."""
    barriers = (it for it in kernel.instructions if getattr(it, "synchronization_kind", None) == "global")
    loops = {name for barrier in barriers for name in barrier.within_inames if not kernel.iname_tags_of_type(name, ConcurrentTag)}
    return lp.find_most_recent_global_barrier(kernel, id_), loops & kernel.id_to_insn[id_].within_inames
