"""A kernel with what it may call."""

from dataclasses import dataclass
from typing import Any

import loopy as lp

from ._errors import Unsupported


def is_kernel(value: object) -> bool:
    return isinstance(value, (lp.TranslationUnit, lp.LoopKernel))


@dataclass(frozen=True, eq=False)
class Unit:
    """The `LoopKernel`s of a translation unit by name, and its other callables."""

    kernels: dict[str, Any]
    functions: dict[Any, Any]
    entrypoints: frozenset[str]
    # The translation unit, if these are all of one.
    source: Any = None
    # The names of the kernels that a later step merges in.
    awaited: frozenset[str] = frozenset()

    @classmethod
    def of(cls, subject: Any) -> "Unit":
        """pytato's programs and loopy's executors stand for the translation unit that they hold."""
        holders = (subject, getattr(subject, "program", None), getattr(subject, "t_unit", None))
        found = next(filter(is_kernel, holders), None)
        if found is None:
            raise TypeError(f"expected a loopy kernel or translation unit, not {type(subject).__name__}")
        if isinstance(found, lp.LoopKernel):
            return cls({found.name: found}, {}, frozenset([found.name]))
        table = found.callables_table
        kernels = {name: it.subkernel for name, it in table.items() if isinstance(it, lp.CallableKernel)}
        functions = {name: it for name, it in table.items() if name not in kernels}
        return cls(kernels, functions, frozenset(found.entrypoints), found)

    def entry(self) -> str:
        """The name of the kernel that is launched: the entry point that no other kernel calls."""
        names = set(self.entrypoints or self.kernels)
        if len(names) > 1:
            names -= {_called(statement) for kernel in self.kernels.values() for statement in kernel.instructions}
        if len(names) != 1:
            listed = ", ".join(map(repr, sorted(self.entrypoints or self.kernels)))
            raise Unsupported(f"a script has one entry point, and this has {listed}; choose with `.with_entrypoints(name)`")
        return names.pop()


def _called(statement: Any) -> str | None:
    function = getattr(getattr(statement, "expression", None), "function", None)
    return getattr(function, "name", None)
