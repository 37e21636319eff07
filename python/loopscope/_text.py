"""Names, strings and comments that stay what they are in a script."""

import json
import re
import textwrap

_KEYWORDS = frozenset(["if", "elif", "else", "for", "and", "or", "not", "True", "False"])
WIDTH = 110


def identifier(name: str) -> str:
    """The name, with each character that a script would misread replaced by its code: `a.b` is `a_x2e_b`."""
    misread = r"^.|[^A-Za-z0-9_]" if name in _KEYWORDS else r"^[0-9]|[^A-Za-z0-9_]"
    return re.sub(misread, lambda found: f"_x{ord(found[0]):x}_", name) or "_x_"


def quoted(text: str) -> str:
    return json.dumps(text) if text.isascii() else ascii(text)


def comment(text: str) -> str:
    printable = "".join(char if " " <= char <= "~" else ascii(char)[1:-1] for char in text)
    return textwrap.fill(printable, WIDTH, initial_indent="# ", subsequent_indent="# ", max_lines=4)


def tuple_of(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
