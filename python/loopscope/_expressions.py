"""pymbolic's expressions in the kernel language. Their own `str` does not parse back."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import loopy as lp
import numpy as np
import pymbolic.primitives as prim

from ._errors import Unsupported
from ._functions import CONSTANTS, FUNCTIONS, REDUCTIONS, is_loopys
from ._numbers import numpy_type, scalar_name
from ._text import identifier
from ._unit import Unit

# Python's precedences, but with one level for all bit operators, since few readers know their order.
CHOICE, OR, AND, NOT, COMPARISON, BITS, SUM, PRODUCT, SIGN, POWER, ATOM = range(11)

# A text, and the precedence of its outermost operator.
Text = tuple[str, int]

# By `mapper_method`: the operator, its precedence, the least of an operand with no brackets, and the operands' fields.
_OPERATORS = {
    "map_quotient": ("/", PRODUCT, POWER, ("numerator", "denominator")),
    "map_floor_div": (" // ", PRODUCT, POWER, ("numerator", "denominator")),
    "map_remainder": (" % ", PRODUCT, POWER, ("numerator", "denominator")),
    "map_power": ("**", POWER, ATOM, ("base", "exponent")),
    "map_left_shift": (" << ", BITS, PRODUCT, ("shiftee", "shift")),
    "map_right_shift": (" >> ", BITS, PRODUCT, ("shiftee", "shift")),
    "map_bitwise_and": (" & ", BITS, PRODUCT, ()),
    "map_bitwise_or": (" | ", BITS, PRODUCT, ()),
    "map_bitwise_xor": (" ^ ", BITS, PRODUCT, ()),
    "map_logical_and": (" and ", AND, NOT, ()),
    "map_logical_or": (" or ", OR, NOT, ()),
}

# The longest script. A tree that shares its branches doubles in length with each level, so printing must stop early.
_LONGEST = 256 * 1024


@dataclass(frozen=True)
class Printer:
    unit: Unit
    rules: Collection[str] = ()
    # The variables and inames. `None` allows any name.
    scope: frozenset[str] | None = None
    # In a subscript or a shape an integer's type does not matter, and a conversion would hide that it is affine.
    is_index: bool = False
    # The kernels that were called so far.
    callees: list[str] = field(default_factory=list)

    def __call__(self, expr: Any, least: int = CHOICE) -> str:
        text, precedence = self._text(expr)
        if len(text) > _LONGEST:
            raise Unsupported(f"an expression is longer than a script may be, {_LONGEST // 1024} KiB")
        return text if precedence >= least else f"({text})"

    def index(self, expr: Any) -> str:
        return replace(self, is_index=True)(expr)

    def all(self, exprs: Iterable[Any]) -> str:
        return ", ".join(map(self, exprs))

    def _text(self, expr: Any) -> Text:
        if isinstance(expr, (int, float, complex, np.number, np.bool_)):
            return self._number(expr)
        if isinstance(expr, tuple):
            return f"({self.all(expr)})", ATOM
        # As in pymbolic, a subclass that is not known stands for its nearest base that is.
        methods = (getattr(base, "mapper_method", "") for base in type(expr).__mro__)
        method = next((it for it in methods if it in _OPERATORS or hasattr(self, it)), None)
        if method is None:
            raise Unsupported(f"loopscope has no expression of the class {type(expr).__name__}")
        if method in _OPERATORS:
            symbol, precedence, least, names = _OPERATORS[method]
            operands = [getattr(expr, name) for name in names] or expr.children
            return symbol.join(self(operand, least) for operand in operands), precedence
        text: Text = getattr(self, method)(expr)
        return text

    def _number(self, number: Any) -> Text:
        if isinstance(number, (bool, np.bool_)):
            return str(bool(number)), ATOM
        if not isinstance(number, np.generic):
            return self._literal(number)
        name = scalar_name(number.dtype)
        if name == "int32" or (self.is_index and isinstance(number, np.integer)):
            return self._literal(number.item())
        if name in ("float32", "float64") and np.isfinite(number):
            return f"{number!s}{'f' if name == 'float32' else 'd'}", SIGN if np.signbit(number) else ATOM
        return f"{name}({self._literal(number.item())[0]})", ATOM

    def _literal(self, number: Any) -> Text:
        if isinstance(number, complex):
            if not math.isfinite(number.imag):
                raise Unsupported(f"loopscope has no literal for {number}")
            if number.real == 0:
                return f"{number.imag!r}j", SIGN
            return f"({self(number.real)} {'-' if number.imag < 0 else '+'} {abs(number.imag)!r}j)", ATOM
        text = repr(float(number) if isinstance(number, float) else int(number))
        # The kernel may have a variable of this name.
        if text.lstrip("-") in (self.scope or ()):
            text = text.replace("inf", "INFINITY").replace("nan", "NAN")
        return text, SIGN if text.startswith("-") else ATOM

    def map_nan(self, expr: Any) -> Text:
        return self._number(expr.data_type(math.nan) if expr.data_type else math.nan)

    def map_variable(self, expr: Any) -> Text:
        if self.scope is not None and not any(expr.name in known for known in (self.scope, self.rules, CONSTANTS)):
            raise Unsupported(f"{expr.name!r} is not declared, so it belongs to foreign code")
        return identifier(expr.name), ATOM

    def map_tagged_variable(self, expr: Any) -> Text:
        return "$".join([self.map_variable(expr)[0], *string_tags(expr.tags)[:1]]), ATOM

    def map_subscript(self, expr: Any) -> Text:
        indices = ", ".join(map(self.index, expr.index_tuple))
        return self(expr.aggregate, ATOM) + (f"[{indices}]" if indices else ""), ATOM

    def map_linear_subscript(self, expr: Any) -> Text:
        return f"{self(expr.aggregate, ATOM)}[[{self.index(expr.index)}]]", ATOM

    def map_lookup(self, expr: Any) -> Text:
        return f"{self(expr.aggregate, ATOM)}.{identifier(expr.name)}", ATOM

    def map_sub_array_ref(self, expr: Any) -> Text:
        return f"[{self.all(expr.swept_inames)}]: {self(expr.subscript)}", ATOM

    def map_sum(self, expr: Any) -> Text:
        terms = (self(term, PRODUCT) for term in _operands(expr))
        first, *rest = [term for term in terms if term != "0" or not self.is_index] or ["0"]
        # A leading minus of a product negates all of it, exactly.
        return first + "".join(f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in rest), SUM

    def map_product(self, expr: Any) -> Text:
        first, *rest = list(_operands(expr)) or [1]
        if rest and type(first) is int and first == -1:
            return "-" + "*".join(self(factor, POWER) for factor in rest), PRODUCT
        return "*".join([self(first, SIGN), *(self(factor, POWER) for factor in rest)]), PRODUCT

    def map_comparison(self, expr: Any) -> Text:
        left, right = (int(side) if isinstance(side, np.signedinteger) else side for side in (expr.left, expr.right))
        return f"{self(left, SUM)} {expr.operator} {self(right, SUM)}", COMPARISON

    def map_logical_not(self, expr: Any) -> Text:
        return f"not {self(expr.child, ATOM)}", NOT

    def map_bitwise_not(self, expr: Any) -> Text:
        return f"~{self(expr.child, ATOM)}", SIGN

    def map_if(self, expr: Any) -> Text:
        return f"{self(expr.then, OR)} if {self(expr.condition, OR)} else {self(expr.else_)}", CHOICE

    def map_min(self, expr: Any) -> Text:
        return self._extremum("minimum", expr.children), ATOM

    def map_max(self, expr: Any) -> Text:
        return self._extremum("maximum", expr.children), ATOM

    def _extremum(self, function: str, operands: tuple[Any, ...]) -> str:
        if len(operands) == 1:
            return self(operands[0], ATOM)
        half = (len(operands) + 1) // 2
        halves = (self(it[0]) if len(it) == 1 else self._extremum(function, it) for it in (operands[:half], operands[half:]))
        return f"{function}({', '.join(halves)})"

    def map_common_subexpression(self, expr: Any) -> Text:
        dtype = numpy_type(getattr(expr, "dtype", None))
        return self._text(expr.child) if dtype is None else (f"{scalar_name(dtype)}({self(expr.child)})", ATOM)

    map_typed_cse = map_common_subexpression

    def map_type_cast(self, expr: Any) -> Text:
        return f"{scalar_name(expr.type.numpy_dtype)}({self(expr.child)})", ATOM

    def map_reduction(self, expr: Any) -> Text:
        operation, inames = _reduction(expr.operation), ", ".join(map(identifier, expr.inames))
        over = inames if len(expr.inames) == 1 else f"({inames})"
        operands = self.all(expr.expr if isinstance(expr.expr, tuple) else [expr.expr])
        if expr.allow_simultaneous:
            return f"simul_reduce({operation}, {over}, {operands})", ATOM
        if operation in ("min", "max") or operation.startswith("segmented"):
            return f"reduce({operation}, {over}, {operands})", ATOM
        return f"{operation}({over}, {operands})", ATOM

    def map_call(self, expr: Any) -> Text:
        # A resolved function wraps the variable that names it.
        function = getattr(expr.function, "function", expr.function)
        if hasattr(function, "reduction_op"):
            return self._text(_reduction_step(_reduction(function.reduction_op), *expr.parameters))
        if function.name in self.rules:
            return f"{self(function)}({self.all(expr.parameters)})", ATOM
        name = self._function(function.name)
        if name in ("min", "max"):
            return self._extremum(f"{name}imum", expr.parameters), ATOM
        return f"{name}({self.all(expr.parameters)})", ATOM

    def _function(self, name: str) -> str:
        if name in self.unit.kernels:
            self.callees.append(name)
            return identifier(name)
        if name in self.unit.awaited:
            return identifier(name)
        # Once it has types, a second use of `sqrt` may be registered as `sqrt_0`.
        registered = self.unit.functions.get(name)
        own: str = getattr(registered, "name", name)
        if own in FUNCTIONS and (registered is None or is_loopys(registered)):
            return own
        raise Unsupported(f"{name!r} is a foreign callable: neither a function of loopscope's nor a kernel of this unit")


def string_tags(tags: Iterable[Any]) -> list[str]:
    """The tags that a match can name. The others are for the library that made the kernel."""
    return sorted(identifier(tag.value) for tag in tags if isinstance(tag, lp.LegacyStringInstructionTag))


def _operands(expr: Any) -> Iterator[Any]:
    """loopy's code has no brackets around a sum in a sum or a product in a product, so it works from the left."""
    pending = [expr]
    while pending:
        operand = pending.pop()
        if type(operand) is type(expr):
            pending.extend(reversed(operand.children))
        else:
            yield operand


def _reduction(operation: Any) -> str:
    name = type(operation).__name__
    if name not in REDUCTIONS or not is_loopys(operation):
        raise Unsupported(f"the reduction {name} is a foreign callable")
    return REDUCTIONS[name]


def _reduction_step(operation: str, value: Any, extra: Any, next_value: Any, next_extra: Any) -> tuple[Any, Any]:
    """What `realize_reduction` makes of a reduction with two results: a value, and an index or a segment's flag."""
    if operation in ("argmin", "argmax"):
        wins = prim.Comparison(next_value, "<=" if operation == "argmin" else ">=", value)
        return prim.If(wins, next_value, value), prim.If(wins, next_extra, extra)
    combine = prim.Sum if operation == "segmented(sum)" else prim.Product
    return prim.If(next_extra, next_value, combine((value, next_value))), prim.BitwiseOr((extra, next_extra))
