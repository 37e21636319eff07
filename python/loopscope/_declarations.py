"""A kernel's arguments and temporaries, as calls of their constructors."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, groupby
from typing import Any

import loopy as lp
import pymbolic
from loopy.kernel.array import FixedStrideArrayDimTag, SeparateArrayArrayDimTag, VectorArrayDimTag

from ._errors import within
from ._expressions import Printer
from ._numbers import numpy_type, scalar_name, table_text, type_text
from ._statements import variable_name
from ._text import identifier, quoted, tuple_of

_UNSAID_SIZE = 1000


def inline_temporaries(kernel: Any) -> dict[str, str]:
    """The `<type> ` of each temporary of which that says everything."""
    targets = {variable_name(target) for it in kernel.instructions for target in getattr(it, "assignees", ())}
    inline = {}
    for name, it in kernel.temporary_variables.items():
        is_private = it.address_space in (lp.auto, lp.AddressSpace.PRIVATE)
        if name in targets and is_private and not (it.base_storage or it.for_atomic) and it.initializer is None:
            with within(f"the temporary {name!r}"):
                dtype = numpy_type(it.dtype)
                if dtype is None or dtype.names is None:
                    inline[name] = f"<{'' if dtype is None else scalar_name(dtype)}> "
    return inline


class Declarations:
    def __init__(self, kernel: Any, show: Printer, is_callee: bool) -> None:
        self._kernel, self._show, self._is_callee = kernel, show, is_callee
        self._read, self._written = kernel.get_read_variables(), kernel.get_written_variables()
        self._derived = _derived(kernel)

    def lines(self, inline: dict[str, str]) -> Iterator[str]:
        """Neighbours that differ only in their names share a call."""
        everything = [*self._kernel.args, *self._kernel.temporary_variables.values()]
        variables = [it for it in everything if it.name not in inline and it.name not in self._derived]
        for (constructor, rest), alike in groupby(variables, self._declaration):
            names = quoted(", ".join(identifier(it.name) for it in alike))
            yield f"lp.{constructor}({', '.join([names, *rest])})"

    def _declaration(self, variable: Any) -> tuple[str, list[str]]:
        with within(f"the declaration of {variable.name!r}"):
            dtype = numpy_type(variable.dtype)
            typed = [] if dtype is None else [type_text(dtype)]
            if isinstance(variable, lp.ValueArg):
                is_said = variable.approximately not in (None, _UNSAID_SIZE)
                return "ValueArg", typed + ([f"approximately={int(variable.approximately)}"] if is_said else [])
            if isinstance(variable, lp.TemporaryVariable):
                return "TemporaryVariable", [*typed, *self._array(variable), *self._storage(variable)]
            constructor = next((it.__name__ for it in (lp.ConstantArg, lp.ImageArg) if isinstance(variable, it)), "GlobalArg")
            return constructor, [*typed, *self._array(variable), *self._directions(variable)]

    def _array(self, array: Any) -> Iterator[str]:
        yield f"shape={self._lengths(array.shape)}"
        # An image's axes are not laid out in one memory.
        if array.dim_tags and not isinstance(array, lp.ImageArg):
            yield from self._layout(array)
        if array.offset not in (0, None, lp.auto) and not self._is_derived(array.offset):
            yield f"offset={self._length(array.offset)}"
        if array.dim_names:
            yield f"dim_names={quoted(', '.join(map(identifier, array.dim_names)))}"
        if array.for_atomic:
            yield "for_atomic=True"

    def _layout(self, array: Any) -> Iterator[str]:
        if _is_packed(array, reversed(range(len(array.dim_tags)))):
            return
        if _is_packed(array, iter(range(len(array.dim_tags)))):
            yield 'order="F"'
            return
        has_lanes = any(isinstance(tag, VectorArrayDimTag) for tag in array.dim_tags)
        yield f"dim_tags={tuple_of([quoted(self._dim_tag(tag, has_lanes)) for tag in array.dim_tags])}"

    def _dim_tag(self, tag: Any, has_lanes: bool) -> str:
        if isinstance(tag, (VectorArrayDimTag, SeparateArrayArrayDimTag)):
            return "vec" if isinstance(tag, VectorArrayDimTag) else "sep"
        # Around a vector, a stride depends on how the target pads that.
        if not isinstance(tag, FixedStrideArrayDimTag) or (has_lanes and tag.layout_nesting_level is not None):
            padding = getattr(tag, "pad_to", None)
            return f"N{int(tag.layout_nesting_level)}" + (f"(pad={int(padding)})" if padding else "")
        return (
            "stride:auto" if tag.stride is lp.auto or self._is_derived(tag.stride) else f"stride:{self._show.index(tag.stride)}"
        )

    def _directions(self, array: Any) -> Iterator[str]:
        """They are a callee's signature. Elsewhere they are said where the statements do not show them."""
        is_read, is_written = array.name in self._read, array.name in self._written
        if array.is_input is not None and (self._is_callee or (is_written and array.is_input != is_read)):
            yield f"is_input={bool(array.is_input)}"
        if array.is_output is not None and (self._is_callee or array.is_output != is_written):
            yield f"is_output={bool(array.is_output)}"

    def _storage(self, temporary: Any) -> Iterator[str]:
        if temporary.address_space is not lp.auto:
            yield f"address_space=lp.AddressSpace.{lp.AddressSpace(temporary.address_space).name}"
        if isinstance(temporary.base_indices, tuple) and any(base != 0 for base in temporary.base_indices):
            yield f"base_indices={self._lengths(temporary.base_indices)}"
        if temporary.storage_shape not in (None, temporary.shape):
            yield f"storage_shape={self._lengths(temporary.storage_shape)}"
        if temporary.base_storage:
            yield f"base_storage={quoted(identifier(temporary.base_storage))}"
        if temporary.initializer is not None:
            yield f"read_only=True, initializer={table_text(temporary.initializer, ' ' * 12)}"

    def _is_derived(self, expr: Any) -> bool:
        return getattr(expr, "name", expr) in self._derived

    def _lengths(self, lengths: Any) -> str:
        return tuple_of(list(map(self._length, lengths))) if isinstance(lengths, tuple) else self._length(lengths)

    def _length(self, length: Any) -> str:
        if length is None or length is lp.auto:
            return "None" if length is None else "lp.auto"
        text = identifier(length) if isinstance(length, str) else self._show.index(length)
        return text if text.isdigit() else quoted(text)


def _derived(kernel: Any) -> set[str]:
    """The variables that loopy adds to pass an array or to hold a shared storage, and that no caller gives."""
    used = kernel.get_read_variables() | kernel.get_written_variables()
    derived = {it.base_storage for it in kernel.temporary_variables.values()} & set(kernel.temporary_variables)
    if kernel.state >= lp.KernelState.PREPROCESSED:
        for name in kernel.arg_dict:
            part = re.fullmatch(r"(.+?)_(offset|stride\d+|s\d+(_s\d+)*)", name)
            array = kernel.arg_dict.get(part[1]) if part else None
            tags = getattr(array, "dim_tags", None) or ()
            placed = [getattr(array, "offset", None), *(getattr(tag, "stride", None) for tag in tags)]
            if name in (getattr(it, "name", it) for it in placed) or any(isinstance(it, SeparateArrayArrayDimTag) for it in tags):
                derived.add(name)
    return set(derived - used)


def _is_packed(array: Any, fastest_first: Iterator[int]) -> bool:
    """Whether the strides are those of a dense array. Formulas are compared by their values, at small and large sizes."""
    strides = [getattr(tag, "stride", lp.auto) for tag in array.dim_tags]
    if not isinstance(array.shape, tuple) or any(stride is lp.auto for stride in strides):
        return False
    axes = list(fastest_first)
    for first, gap in ((1, 0), (2, 1), (5, 2), (1009, 210), (1 << 20, 1 << 20)):
        sizes: dict[str, int] = defaultdict(count(first, gap).__next__)
        dense: int | None = 1
        for axis in axes:
            if dense is None or _value(strides[axis], sizes) != dense:
                return False
            dense = None if array.shape[axis] is None else dense * _value(array.shape[axis], sizes)
    return True


def _value(expr: Any, sizes: dict[str, int]) -> Any:
    return pymbolic.evaluate(expr, sizes)
