"""One call of a transformation, and its line in a script."""

import enum
from collections.abc import KeysView, Mapping, ValuesView
from typing import Any

import islpy as isl
import loopy as lp
import numpy as np
import pymbolic.primitives as prim
from loopy import match
from loopy.kernel.data import InameImplementationTag

from . import _domains
from ._errors import Unsupported
from ._expressions import Printer
from ._nesting import tag_text
from ._numbers import number_text, numpy_type, type_text
from ._text import identifier, quoted, tuple_of
from ._unit import Unit, is_kernel

# It stands where a kernel goes. `quoted` never leaves it in a string.
_PLACE = "\0"

_TESTS = {"Id": "id", "Tagged": "tag", "Writes": "writes", "Reads": "reads", "Iname": "iname", "InKernel": "in_kernel"}


class Call:
    """The arguments are written at once, since the caller may change them later."""

    def __init__(self, function: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.function = function
        self.result: Any = None
        self.inputs = [kernel for value in (*args, *kwargs.values()) for kernel in _kernels(value)]
        # Why a script cannot say this call.
        self.obstacle: str | None = None
        self._template = ""
        if not args and (key := next((key for key, value in kwargs.items() if is_kernel(value)), None)):
            args, kwargs = (kwargs[key],), {other: value for other, value in kwargs.items() if other != key}
        try:
            arguments = [*map(self._argument, args), *(f"{identifier(key)}={self._argument(it)}" for key, it in kwargs.items())]
            self._template = f"lp.{function}({', '.join(arguments)})"
        except Exception as refusal:  # noqa: BLE001 (whatever the arguments are, it is for loopy to accept or refuse them)
            self.obstacle = str(refusal)

    def _argument(self, value: Any) -> str:
        if isinstance(value, match.MatchExpressionBase):
            return "None" if isinstance(value, match.All) else quoted(self._match(value))
        if is_kernel(value):
            return _PLACE
        return f"[{', '.join(_PLACE for _ in value)}]" if _kernels(value) and all(map(is_kernel, value)) else _plain(value)

    def _match(self, query: Any) -> str:
        if isinstance(query, (match.And, match.Or)) and query.children:
            return f"({f' {type(query).__name__.lower()} '.join(map(self._match, query.children))})"
        if isinstance(query, match.Not):
            return f"not {self._match(query.child)}"
        if type(query).__name__ in _TESTS:
            return f"{_TESTS[type(query).__name__]}:{query.glob}"
        # A script has no tag objects, so it names the statements that bear one.
        kernels = [kernel for it in self.inputs[:1] for kernel in Unit.of(it).kernels.values()]
        chosen = [f"id:{identifier(it.id)}" for kernel in kernels for it in kernel.instructions if query(kernel, it)]
        return f"({' or '.join(chosen) or 'not id:*'})"

    def returned(self, result: object) -> bool:
        """Notes the result, and says whether the call was a transformation."""
        self.result = result
        return bool(self.inputs) and is_kernel(result)

    def text(self, inputs: list[str]) -> str:
        first, *rest = self._template.split(_PLACE)
        return first + "".join(kernel + after for kernel, after in zip(inputs, rest, strict=True))


def _kernels(value: Any) -> list[Any]:
    return [it for it in (value if isinstance(value, (list, tuple)) else [value]) if is_kernel(it)]


def _plain(value: Any) -> str:
    if isinstance(value, tuple):
        return tuple_of(list(map(_plain, value)))
    if isinstance(value, (list, range, KeysView, ValuesView)):
        return f"[{', '.join(map(_plain, value))}]"
    if isinstance(value, (set, frozenset)):
        return f"frozenset([{', '.join(sorted(map(_plain, value)))}])"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_plain(key)}: {_plain(item)}' for key, item in value.items())}}}"
    return _loopy_value(value) or _python_value(value)


def _python_value(value: Any) -> str:
    if isinstance(value, str):
        return quoted(value)
    if value is None or isinstance(value, (bool, np.bool_)):
        return str(value)
    if isinstance(value, (int, np.integer)) and not isinstance(value, enum.Enum):
        return str(value)
    if isinstance(value, np.inexact):
        return f"{type_text(value.dtype)}({number_text(value.item())})"
    if isinstance(value, (float, complex)):
        return number_text(value)
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, (np.generic, int, float, complex))):
        return type_text(np.dtype(value))
    raise Unsupported(f"it is given a {type(value).__name__}")


def _loopy_value(value: Any) -> str | None:
    if value is lp.auto:
        return "lp.auto"
    if isinstance(value, lp.AddressSpace):
        return f"lp.AddressSpace.{value.name}"
    if isinstance(value, lp.LoopyType):
        return _python_value(numpy_type(value))
    if isinstance(value, InameImplementationTag):
        return quoted(tag_text(value))
    if isinstance(value, type) and issubclass(value, InameImplementationTag):
        return quoted(value.__name__)
    if isinstance(value, lp.LegacyStringInstructionTag):
        return quoted(value.value)
    if isinstance(value, prim.ExpressionNode):
        return quoted(Printer(Unit({}, {}, frozenset()))(value))
    if isinstance(_domains.plain(value), (isl.BasicSet, isl.Set, isl.BasicMap, isl.Map)):
        return quoted(str(_domains.plain(value)))
    return None
