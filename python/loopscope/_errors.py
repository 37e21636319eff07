"""The module's exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """loopscope could not do what was asked."""


class Unsupported(Error):
    """A kernel holds something that a script cannot say. The message names it."""


@contextmanager
def within(place: str) -> Iterator[None]:
    """Adds to a refusal where in the kernel its cause is."""
    try:
        yield
    except Unsupported as refusal:
        raise Unsupported(f"{refusal}, in {place}") from None
