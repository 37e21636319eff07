// Whole numbers in the script can be dragged sideways.

import { isolateHistory } from "@codemirror/commands";
import { Transaction, type Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

import type { Place } from "./offsets.ts";

const PIXELS_PER_UNIT = 6;
const PIXELS_PER_DOUBLING = 24;
const WHOLE_NUMBER = /(?<![\w.]|\d[eE][+-])\d{1,9}(?![\w.])/g;

export const dragging: Extension = EditorView.domEventHandlers({
  mousedown: (event, view) => {
    const place = event.button === 0 && event.detail === 1 ? numberUnder(view, event.target) : undefined;
    if (place) drag(view, place, event);
    return place !== undefined;
  },
});

function numberUnder(view: EditorView, target: EventTarget | null): Place | undefined {
  if (!(target instanceof Element) || !target.closest(".tok-number")) return undefined;
  const position = view.posAtDOM(target);
  const line = view.state.doc.lineAt(position);
  const numbers = [...line.text.matchAll(WHOLE_NUMBER)].map(({ 0: digits, index }) => ({ from: line.from + index, to: line.from + index + digits.length }));
  return numbers.find(({ from, to }) => from <= position && position < to);
}

function drag(view: EditorView, { from, to }: Place, start: MouseEvent): void {
  let shown = view.state.sliceDoc(from, to);
  const first = Number(shown);
  const ended = new AbortController();
  // Changes that bear one time are one step of the undo history.
  const time = Transaction.time.of(Date.now());
  let isFirstChange = true;

  const move = (event: MouseEvent): void => {
    const value = String(dragged(first, event.clientX - start.clientX, event.shiftKey));
    if (value === shown || view.state.sliceDoc(from, from + shown.length) !== shown) return;
    view.dispatch({
      changes: { from, to: from + shown.length, insert: value },
      annotations: isFirstChange ? [time, isolateHistory.of("before")] : [time],
    });
    [shown, isFirstChange] = [value, false];
  };
  // A click without a drag places the cursor, as it does anywhere else.
  const end = (): void => {
    ended.abort();
    const head = view.posAtCoords(start, false);
    const anchor = start.shiftKey && isFirstChange ? view.state.selection.main.anchor : head;
    view.dispatch({ selection: { anchor, head } });
    view.focus();
  };
  window.addEventListener("mousemove", move, { signal: ended.signal });
  window.addEventListener("mouseup", end, { signal: ended.signal });
}

function dragged(first: number, pixels: number, doubling: boolean): number {
  const doublings = Math.trunc(pixels / PIXELS_PER_DOUBLING);
  if (doubling && doublings !== 0) return Math.max(1, Math.round(Math.max(1, first) * 2 ** doublings));
  return doubling ? first : Math.max(0, first + Math.trunc(pixels / PIXELS_PER_UNIT));
}
