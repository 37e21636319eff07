"""Types and tables, as Python."""

import math
import textwrap
from typing import Any

import loopy as lp
import numpy as np

from ._errors import Unsupported
from ._text import WIDTH, identifier, quoted

_OPENCL_NAMES = {
    "int8": "char",
    "int16": "short",
    "int32": "int",
    "int64": "long",
    "uint8": "uchar",
    "uint16": "ushort",
    "uint32": "uint",
    "uint64": "ulong",
    "float32": "float",
    "float64": "double",
}
_SCALARS = {*_OPENCL_NAMES, "bool", "float16", "bfloat16", "complex64", "complex128"}

VECTOR_TYPES = {f"{name}{lanes}" for name in _OPENCL_NAMES.values() for lanes in (2, 3, 4, 8, 16)}


def numpy_type(dtype: Any) -> np.dtype[Any] | None:
    """The type in one of loopy's, or `None` if that is still to be inferred."""
    if dtype is None or dtype is lp.auto:
        return None
    if isinstance(dtype, lp.LoopyType) and not isinstance(dtype, lp.NumpyType):
        raise Unsupported(f"the type {getattr(dtype, 'name', dtype)!r} belongs to foreign code")
    found: np.dtype[Any] = np.dtype(getattr(dtype, "numpy_dtype", dtype))
    return found


def scalar_name(dtype: np.dtype[Any]) -> str:
    if dtype.name not in _SCALARS:
        raise Unsupported(f"loopscope has no type {dtype}")
    return dtype.name


def type_text(dtype: np.dtype[Any]) -> str:
    if dtype.name == "bfloat16":
        return 'np.dtype("bfloat16")'
    if dtype.names is None:
        return "np.bool_" if dtype.kind == "b" else f"np.{scalar_name(dtype)}"
    # PyOpenCL gives each of a vector's first lanes two names.
    if {"x", "s0"} <= set(dtype.fields or ()) and len(dtype.fields or ()) > len(dtype.names):
        lanes = sum(not name.startswith("padding") for name in dtype.names)
        return f"cl.cltypes.{_OPENCL_NAMES[scalar_name(dtype[0])]}{lanes}"
    fields = ", ".join(f"({quoted(identifier(name))}, {type_text(dtype[name])})" for name in dtype.names)
    is_packed = dtype.itemsize == sum(dtype[name].itemsize for name in dtype.names)
    return f"np.dtype([{fields}]{'' if is_packed else ', align=True'})"


def number_text(value: complex) -> str:
    if isinstance(value, complex):
        return f"complex({number_text(value.real)}, {number_text(value.imag)})"
    return repr(value) if math.isfinite(value) else f'float("{value}")'


def table_text(table: Any, indent: str) -> str:
    """`np.array(…)`, with each element exact, and on lines of its own if it is long."""
    if table.dtype.names:
        raise Unsupported("loopscope has no tables of structs or vectors")
    # numpy prints the fewest digits that give the same float.
    numbers = [float(str(it)) if table.dtype in (np.float16, np.float32) else it.item() for it in table.flat]
    elements = ", ".join(map(number_text, numbers))
    if len(elements) > WIDTH // 2:
        elements = "\n" + textwrap.fill(elements, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
    array = f"np.array([{elements}], dtype={type_text(table.dtype)})"
    return array if table.ndim == 1 else f"{array}.reshape({table.shape})"
