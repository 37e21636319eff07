"""Verdicts, links and the playground for live loopy kernels.

    with loopscope.record() as recording:
        knl = optimize(knl)
    print(loopscope.check(recording), loopscope.link(recording))

loopy and numpy are imported only when a kernel is read or recorded.
"""

from collections.abc import Mapping

from . import _program
from ._errors import Error, Unsupported
from ._notebook import Playground, local_site
from ._recording import Recording
from ._report import Diagnostic, Report, Step

__all__ = [
    "Diagnostic",
    "Error",
    "Playground",
    "Recording",
    "Report",
    "Step",
    "Unsupported",
    "check",
    "link",
    "record",
    "script",
    "show",
]


def script(subject: object) -> str:
    """The script for a loopy kernel, a translation unit, a pytato program or a recording. A script is its own.

    Raises `Unsupported` if the kernel holds something that a script cannot say.
    """
    if isinstance(subject, str):
        return subject
    if isinstance(subject, Recording):
        return subject.script()
    from ._listing import listing
    from ._unit import Unit

    return listing(Unit.of(subject), "knl") + "\n"


def record() -> Recording:
    """A recording, which notes each call of a loopy transformation inside its `with` block."""
    return Recording()


def check(subject: object) -> Report:
    """The verdict on each step of `script(subject)`."""
    return Report.of(script(subject))


def link(subject: object, *, base: str | None = None, step: int | None = None, params: Mapping[str, float] | None = None) -> str:
    """The link that opens `script(subject)` in the playground at `base`, by default that of `loopscope serve`.

    `step` counts from 1, and `params` gives sizes and other scalar arguments.
    """
    flags = [f"--{flag}={value}" for flag, value in (("base", base), ("step", step)) if value is not None]
    flags += [f"--param={name}={value}" for name, value in (params or {}).items()]
    return _program.output("link", script(subject), *flags).strip()


def show(
    subject: object,
    *,
    base: str | None = None,
    step: int | None = None,
    params: Mapping[str, float] | None = None,
    height: int = 640,
) -> Playground:
    """The playground on `script(subject)`, to be a notebook cell's value.

    Without `base`, this process serves the site on 127.0.0.1 for as long as it runs.
    """
    return Playground(link(script(subject), base=base or local_site(), step=step, params=params), height)
