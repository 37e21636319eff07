"""The calls that transformed a kernel."""

from typing import TYPE_CHECKING

from ._errors import Error

if TYPE_CHECKING:
    from ._calls import Call


class Recording:
    """Notes each call of a loopy transformation, on any thread, while its `with` block is open."""

    def __init__(self) -> None:
        self._calls: list[Call] = []

    def __enter__(self) -> "Recording":  # noqa: PYI034 (`Self` needs Python 3.11)
        from . import _hooks

        _hooks.listen(self._note)
        return self

    def __exit__(self, *_: object) -> None:
        from . import _hooks

        _hooks.stop(self._note)

    def _note(self, call: "Call") -> None:
        if call not in self._calls[-1:]:
            self._calls.append(call)

    def __repr__(self) -> str:
        return f"<loopscope.Recording of [{', '.join(call.function for call in self._calls)}]>"

    def script(self, kernel: object = None) -> str:
        """A script with a step for each call that led to `kernel`, by default the result of the last call."""
        from ._history import History
        from ._listing import listing
        from ._replay import Replay
        from ._unit import Unit

        if kernel is None and not self._calls:
            raise Error("no transformation was called while this recording was open")
        unit = Unit.of(self._calls[-1].result if kernel is None else kernel)
        # This refuses what no step would show, such as a foreign callable that was registered under a built-in's name.
        listing(unit, "knl", written=[])
        history = History(list(self._calls))
        return Replay(history, history.of(unit)).script()
