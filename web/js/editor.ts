// The script editor, as `web/src/page/editor.rs` binds it.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintKeymap } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, tooltips } from "@codemirror/view";
import type { ViewUpdate } from "@codemirror/view";

import { dragging } from "./drag.ts";
import { help, type Entry } from "./help.ts";
import { language } from "./language.ts";
import { foldLesson, lessonFolding } from "./lesson.ts";
import { annotate, link, marks, type Annotations } from "./marks.ts";
import { placeOf, spanOf, type Span } from "./offsets.ts";

// The page runs the kernel on Mod-Enter.
const keys = [...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...lintKeymap].filter(
  ({ key }) => key !== "Mod-Enter",
);

export class Editor {
  private readonly view: EditorView;
  private library: Entry[] = [];
  private pointedLine: number | undefined;

  /** `onPoint` hears of the line that the mouse or the cursor has moved to. */
  constructor(
    parent: HTMLElement,
    private readonly onEdit: (text: string) => void,
    private readonly onPoint: (line: Span | undefined) => void,
    onChoose: (step: number) => void,
  ) {
    const extensions = [
      lineNumbers(),
      marks(onChoose),
      language,
      lessonFolding,
      help(() => this.library),
      history(),
      dragging,
      highlightSpecialChars(),
      bracketMatching(),
      closeBrackets(),
      keymap.of(keys),
      tooltips({ position: "fixed" }),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Script", tabindex: "0" }),
      EditorView.updateListener.of((update) => { this.report(update); }),
      EditorView.domEventObservers({
        mousemove: (event, view) => { this.point(view.posAtCoords(event) ?? undefined); },
        mouseleave: () => { this.point(undefined); },
        blur: () => { this.point(undefined); },
      }),
    ];
    this.view = new EditorView({ parent, extensions });
  }

  /** Changes only the part that differs, as one step of the undo history. The first text is not a step. */
  setText(text: string): void {
    const old = this.text();
    if (old === text) return;
    const shared = Math.min(old.length, text.length);
    let head = 0;
    while (head < shared && old[head] === text[head]) head++;
    let tail = 0;
    while (head + tail < shared && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    this.view.dispatch({
      changes: { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) },
      annotations: [isolateHistory.of("full"), Transaction.addToHistory.of(old !== "")],
    });
    foldLesson(this.view, head);
  }

  setLibrary(library: Entry[]): void {
    this.library = library;
  }

  /** Spans mean nothing in any text but `source`, so annotations of an older text are dropped. */
  annotate(source: string, annotations: Annotations): void {
    if (source === this.text()) this.view.dispatch(...annotate(this.view.state, annotations));
  }

  link(spans: Span[]): void {
    this.view.dispatch(link(this.view.state, spans));
  }

  reveal(span: Span): void {
    const { from, to } = placeOf(this.text(), span);
    this.view.dispatch({ selection: { anchor: to, head: from }, scrollIntoView: true });
    this.view.focus();
  }

  private text(): string {
    return this.view.state.doc.toString();
  }

  private report(update: ViewUpdate): void {
    if (update.docChanged) {
      this.point(undefined);
      this.onEdit(this.text());
    } else if (update.selectionSet) {
      this.point(update.state.selection.main.head);
    }
  }

  private point(position: number | undefined): void {
    const line = position === undefined ? undefined : this.view.state.doc.lineAt(position);
    if (line?.number === this.pointedLine) return;
    this.pointedLine = line?.number;
    this.onPoint(line && spanOf(this.text(), line));
  }
}
