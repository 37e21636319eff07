// The headers that came with a C or Fortran file are folded away, so that its steps stand close to it.

import { foldEffect } from "@codemirror/language";
import type { EditorView } from "@codemirror/view";

const START = /(?:"""|'''), (?:.*, )?headers=\{/;
/** An entry of the dict, with the body of its string. */
const ENTRY = /(?:, )?"[^"\n]*": r("""|''')(\n[^]*?)\1/dgy;

export function foldHeaders(view: EditorView): void {
  const text = view.state.doc.toString();
  const start = START.exec(text);
  if (!start) return;
  const offset = start.index + start[0].length;
  const bodies = [...text.slice(offset).matchAll(ENTRY)].flatMap(({ indices }) => (indices?.[2] ? [indices[2]] : []));
  view.dispatch({ effects: bodies.map(([from, to]) => foldEffect.of({ from: offset + from, to: offset + to })) });
}
