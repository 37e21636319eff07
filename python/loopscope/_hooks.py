"""Sees each call of a loopy transformation.

A function is watched by replacing its code, and not the names that it goes by. So a call is seen however the caller
came by the function, and no stand-in can be left behind in a module that was imported meanwhile.
"""

import importlib
import inspect
import pkgutil
import sys
import threading
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

import loopy as lp
import loopy.transform

from ._calls import Call

Listener = Callable[[Call], None]

# The transformations that are defined outside `loopy.transform`.
_OTHERS = """
    add_dtypes add_and_infer_dtypes infer_unknown_types infer_arg_descr set_options preprocess_kernel preprocess_program
    linearize get_one_linearized_kernel get_one_scheduled_kernel register_preamble_generators register_symbol_manglers
""".split()  # noqa: SIM905

_lock = threading.Lock()
_thread = threading.local()
_listeners: list[Listener] = []
_originals: dict[FunctionType, FunctionType] = {}


def listen(listener: Listener) -> None:
    with _lock:
        if not _listeners:
            for function in _transformations():
                _watch(function)
        _listeners.append(listener)


def stop(listener: Listener) -> None:
    with _lock:
        _listeners.remove(listener)
        while _originals and not _listeners:
            function, original = _originals.popitem()
            function.__code__, function.__kwdefaults__ = original.__code__, original.__kwdefaults__
            del function.__dict__["__signature__"]


def _transformations() -> set[FunctionType]:
    found = [getattr(lp, name) for name in _OTHERS if hasattr(lp, name)]
    for entry in pkgutil.walk_packages(loopy.transform.__path__, "loopy.transform."):
        public = (value for name, value in vars(importlib.import_module(entry.name)).items() if not name.startswith("_"))
        found += [value for value in public if inspect.isfunction(value) and value.__module__ == entry.name]
    return set(filter(inspect.isfunction, found))


def _watch(function: FunctionType) -> None:
    original = FunctionType(
        function.__code__, function.__globals__, function.__name__, function.__defaults__, function.__closure__
    )
    original.__kwdefaults__ = function.__kwdefaults__

    def relay(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # What loopy calls for itself, as it makes a kernel or generates code, is no step of the user's.
        caller = sys._getframe(2).f_globals.get("__name__", "")
        if getattr(_thread, "is_inside", False) or caller.split(".")[0] == "loopy":
            return original(*args, **kwargs)
        _thread.is_inside = True
        try:
            call = Call(function.__name__, args, kwargs)
            result = original(*args, **kwargs)
        finally:
            _thread.is_inside = False
        if call.returned(result):
            for listener in _listeners.copy():
                listener(call)
        return result

    _originals[function] = original
    function.__dict__["__signature__"] = inspect.signature(function)
    function.__kwdefaults__ = {**(original.__kwdefaults__ or {}), "_loopscope_relay": relay}
    function.__code__ = _stand_in(len(original.__code__.co_freevars)).replace(co_name=function.__name__)


def _stand_in(cells: int) -> CodeType:
    """Code that only calls the relay. A function takes code with just as many free variables as its closure has cells."""
    names = "".join(f"cell_{number}, " for number in range(cells))
    source = f"lambda {names}: lambda *args, _loopscope_relay, **kwargs: (_loopscope_relay(args, kwargs), {names})[0]"
    code = compile(source, "<loopscope.record>", "eval")
    for _ in range(2):
        code = next(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code
