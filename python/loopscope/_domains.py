"""Integer sets, from islpy or from namedisl."""

from collections.abc import Container
from typing import Any

import islpy as isl

from ._text import identifier


def plain(domain: Any) -> Any:
    """The islpy set or map in either."""
    return domain.as_isl() if hasattr(domain, "as_isl") else domain


def inames(domain: Any) -> list[str]:
    names: list[str] = plain(domain).get_var_names(isl.dim_type.set)
    return names


def parameters(domain: Any) -> list[str]:
    """The sizes, temporaries and outer inames that it depends on."""
    own, kind = plain(domain), isl.dim_type.param
    return [name for at, name in enumerate(own.get_var_names(kind)) if own.involves_dims(kind, at, 1)]


def condition(domain: Any, scope: Container[str]) -> str:
    """The constraints on the names in `scope`, or nothing for the universe."""
    own = plain(domain)
    own = own.to_set() if isinstance(own, isl.BasicSet) else own
    # `fix_parameters` leaves its parameter in the sets, where it would become an argument again.
    for at, name in reversed(list(enumerate(own.get_var_names(isl.dim_type.param)))):
        own = own if name in scope else own.project_out(isl.dim_type.param, at, 1)
    if own.is_empty():
        return "0 = 1"
    for kind in (isl.dim_type.param, isl.dim_type.set):
        for at, name in enumerate(own.get_var_names(kind)):
            own = own.set_dim_name(kind, at, identifier(name))
    # As parameters, inames keep their names where isl would print `[i = 0]` or `[i, i]`.
    own = own.move_dims(isl.dim_type.param, own.dim(isl.dim_type.param), isl.dim_type.set, 0, own.dim(isl.dim_type.set))
    # isl puts primes on a quantified variable whose name is taken.
    return str(own.params()).partition(":")[2].rstrip(" }").strip().replace("'", "_x27_")


def domain_text(domain: Any, scope: Container[str]) -> str:
    return f"{{[{', '.join(map(identifier, inames(domain)))}]: {condition(domain, scope)}}}"
