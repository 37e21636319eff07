"""What `check` finds."""

import html
import json
import textwrap
from dataclasses import dataclass, fields
from typing import Any, Literal

from . import _program

Verdict = Literal["preserves", "changes", "defines", "pending", "unknown"]

_COLOURS = {"preserves": "#1a7f37", "changes": "#cf222e", "unknown": "#9a6700"}
_LONGEST_CALL = 100


@dataclass(frozen=True)
class Step:
    """A call that makes or transforms the kernel, and its verdict. Steps and lines count from 1."""

    step: int
    line: int
    function: str
    call: str
    verdict: Verdict
    rounding: bool
    qualifier: str | None
    explanation: str
    hint: str | None
    witness: dict[str, Any] | None

    @property
    def badge(self) -> str:
        return f"{self.verdict} ({self.qualifier})" if self.qualifier else self.verdict


@dataclass(frozen=True)
class Diagnostic:
    severity: Literal["error", "warning", "note"]
    line: int | None
    message: str
    hint: str | None

    def __str__(self) -> str:
        place = f"line {self.line}: " if self.line else ""
        return f"{place}{self.severity}: {self.message}" + (textwrap.indent(f"\nhint: {self.hint}", "    ") if self.hint else "")


class Report(dict[str, Any]):
    """The object that `loopscope check --json` prints, with typed views of it. It is true if it has no error."""

    script: str

    @classmethod
    def of(cls, script: str) -> "Report":
        report = cls(json.loads(_program.output("check", script, "--json")))
        report.script = script
        return report

    @property
    def steps(self) -> list[Step]:
        return [Step(*(step[field.name] for field in fields(Step))) for step in self["steps"]]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [Diagnostic(*(it[field.name] for field in fields(Diagnostic))) for it in self["diagnostics"]]

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @property
    def ok(self) -> bool:
        """There is no error, as when the command exits with 0. A step may still be `unknown`."""
        return not self.errors

    @property
    def proved(self) -> bool:
        """There is no error, and no step is `unknown`."""
        return self.ok and all(step.verdict != "unknown" for step in self.steps)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        width = max([len("verdict"), *(len(step.badge) for step in self.steps)])
        rows = [("step", "line", "verdict", "call"), *((it.step, it.line, it.badge, _brief(it.call)) for it in self.steps)]
        table = [f"{step:>4}  {line:>4}  {badge:{width}}  {call}" for step, line, badge, call in rows]
        return "\n".join([*(table if self.steps else []), *map(str, self.diagnostics)]) + "\n"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        head = "".join(_cell("th", title) for title in ("Step", "Line", "Verdict", "Call"))
        rows = "".join(map(_row, self.steps))
        diagnostics = html.escape("\n".join(map(str, self.diagnostics)))
        numbered = "\n".join(f"{number:>4}  {line}" for number, line in enumerate(self.script.splitlines(), 1))
        # The classes keep a notebook from reading `$` as the start of a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table style="margin-left: 0"><tr>{head}</tr>{rows}</table>'
            f'<pre style="white-space: pre-wrap; word-break: normal; margin: 1em 0">{diagnostics}</pre>'
            f"<details><summary>Script</summary><pre>{html.escape(numbered)}</pre></details></div>"
        )


def _brief(call: str) -> str:
    line = " ".join(call.split())
    return line if len(line) <= _LONGEST_CALL else line[: _LONGEST_CALL - 3] + "..."


def _cell(tag: str, content: object) -> str:
    return f'<{tag} style="text-align: left">{content}</{tag}>'


def _row(step: Step) -> str:
    look = f"background: {_COLOURS.get(step.verdict, '#57606a')}; color: white; border-radius: 1em; padding: 0.1em 0.6em"
    badge = f'<span style="{look}" title="{html.escape(step.explanation)}">{html.escape(step.badge)}</span>'
    call = f"<code>{html.escape(_brief(step.call))}</code>"
    return f"<tr>{''.join(_cell('td', content) for content in (step.step, step.line, badge, call))}</tr>"
