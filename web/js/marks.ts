// What the page draws on the script: problems, dimmed lines, step numbers, the linked range and a lit line.

import { setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import type { EditorState, Extension, RangeValue, TransactionSpec } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter } from "@codemirror/view";

import { element, prose } from "./dom.ts";
import { placeOf, type Span } from "./offsets.ts";

export interface Annotations {
  problems: Problem[];
  passed_over: Span[];
  steps: Span[];
  chosen: number | undefined;
  parting: Span | undefined;
}

interface Problem {
  severity: "note" | "warning" | "error";
  span: Span;
  message: string;
  hint: string | undefined;
  related: { span: Span; message: string }[];
}

/** Ranges that are replaced as a whole, and move with the text in between. */
class Layer<T extends RangeValue> {
  readonly replace = StateEffect.define<RangeSet<T>>();
  readonly field = StateField.define<RangeSet<T>>({
    create: () => RangeSet.of<T>([]),
    update: (ranges, change) =>
      change.effects.find((effect) => effect.is(this.replace))?.value ??
      ranges.map(change.changes),
  });
}

class StepMarker extends GutterMarker {
  constructor(
    readonly step: number,
    readonly chosen: boolean,
  ) {
    super();
  }

  override eq(other: StepMarker): boolean {
    return other.step === this.step && other.chosen === this.chosen;
  }

  override toDOM(): Node {
    const marker = element("span", this.chosen ? "step-marker chosen" : "step-marker", String(this.step + 1));
    marker.title = `Show step ${this.step + 1}`;
    return marker;
  }
}

const dimmed = new Layer<Decoration>();
const linked = new Layer<Decoration>();
const parting = new Layer<Decoration>();
const numbers = new Layer<StepMarker>();

export function marks(onChoose: (step: number) => void): Extension {
  const click = (view: EditorView, line: { from: number }): boolean => {
    view.state.field(numbers.field).between(line.from, line.from, (_from, _to, marker) => {
      onChoose(marker.step);
    });
    return true;
  };
  return [
    [dimmed, linked, parting].map(({ field }) => [field, EditorView.decorations.from(field)]),
    numbers.field,
    gutter({ class: "step-gutter", markers: (view) => view.state.field(numbers.field), domEventHandlers: { click } }),
  ];
}

export function annotate(state: EditorState, annotations: Annotations): TransactionSpec[] {
  const text = state.doc.toString();
  // A line in a `for` loop makes several steps. It shows the chosen one, or else the last.
  const markers = new Map<number, StepMarker>();
  annotations.steps.forEach((span, step) => {
    const line = state.doc.lineAt(placeOf(text, span).from).from;
    if (!markers.get(line)?.chosen) markers.set(line, new StepMarker(step, step === annotations.chosen));
  });
  const effects = [
    dimmed.replace.of(marked(text, annotations.passed_over, "passed-over")),
    parting.replace.of(litLine(state, annotations.parting)),
    numbers.replace.of(RangeSet.of([...markers].map(([line, marker]) => marker.range(line)), true)),
  ];
  return [{ effects }, setDiagnostics(state, annotations.problems.flatMap((problem) => underlines(text, problem)))];
}

export function link(state: EditorState, spans: Span[]): TransactionSpec {
  return { effects: linked.replace.of(marked(state.doc.toString(), spans, "linked")) };
}

function litLine(state: EditorState, span: Span | undefined): RangeSet<Decoration> {
  if (!span?.end) return Decoration.none;
  const line = state.doc.lineAt(placeOf(state.doc.toString(), span).from);
  return Decoration.set(Decoration.line({ class: "parting" }).range(line.from));
}

function marked(text: string, spans: Span[], className: string): RangeSet<Decoration> {
  const mark = Decoration.mark({ class: className });
  const places = spans.map((span) => placeOf(text, span)).filter(({ from, to }) => from < to);
  return Decoration.set(places.map(({ from, to }) => mark.range(from, to)), true);
}

function underlines(text: string, problem: Problem): Diagnostic[] {
  if (problem.span.end === 0) return [];
  const underline = (span: Span, severity: Diagnostic["severity"], message: string, hint?: string): Diagnostic => ({
    ...placeOf(text, span),
    severity,
    message,
    renderMessage: () =>
      element("div", "", element("p", "", ...prose(message)), hint ? element("p", "hint", ...prose(hint)) : ""),
  });
  return [
    underline(problem.span, problem.severity === "note" ? "info" : problem.severity, problem.message, problem.hint),
    ...problem.related.map((label) => underline(label.span, "hint", label.message)),
  ];
}
