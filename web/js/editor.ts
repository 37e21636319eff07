// The editor of a script, of C or of Fortran, as `web/src/page/editor.rs` binds it.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintKeymap } from "@codemirror/lint";
import { Compartment, EditorState, Transaction, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, tooltips } from "@codemirror/view";
import type { BlockInfo, ViewUpdate } from "@codemirror/view";

import { dragging } from "./drag.ts";
import { foldHeaders } from "./headers.ts";
import { help, type Entry } from "./help.ts";
import { Histories } from "./histories.ts";
import { foreign, isInString, python, type Foreign } from "./language.ts";
import { foldLesson, lessonFolding } from "./lesson.ts";
import { annotate, link, marks, type Annotations } from "./marks.ts";
import { placeOf, spanOf, type Span } from "./offsets.ts";

export { onDrop } from "./drop.ts";

// The page runs the kernel on Mod-Enter.
const keys = [...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...lintKeymap].filter(
  ({ key }) => key !== "Mod-Enter",
);

/** An edit replaces the script if it removes this much of it. Shorter texts than `LEAST_SCRIPT` are no scripts. */
const MOST = 0.8;
const LEAST_SCRIPT = 20;

const TEXT_FIELD = "textarea, input:read-write";

const language = new Compartment();

export class Editor {
  /** The editor that was last opened, edited or focused. Undo and redo from outside go to it. */
  private static latest: Editor | undefined;
  private static library: Entry[] = [];
  private static readonly script: Extension = [python, help(() => Editor.library)];

  private readonly view: EditorView;
  private readonly extensions: Extension;
  private readonly histories: Histories;
  private shown: { turn: number; id: string } | undefined;
  private annotated: [source: string, annotations: Annotations] | undefined;
  private pointedLine: number | undefined;
  private takePaste: ((text: string) => boolean) | undefined;

  /**
   * `onEdit` hears of the user's edits, and whether one put another script in place of the whole. `onPoint` hears of
   * the line that the mouse or the cursor has moved to.
   */
  constructor(
    parent: HTMLElement,
    label: string,
    private readonly onEdit: (text: string, isWhole: boolean) => void,
    private readonly onHistory: (canUndo: boolean, canRedo: boolean) => void,
    private readonly onPoint: (line: Span | undefined) => void,
    onChoose: (step: number) => void,
  ) {
    this.extensions = [
      lineNumbers(),
      marks(onChoose),
      language.of(Editor.script),
      lessonFolding,
      history(),
      dragging,
      highlightSpecialChars(),
      bracketMatching(),
      closeBrackets(),
      keymap.of(keys),
      tooltips({ position: "fixed" }),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of((update) => { this.report(update); }),
      EditorView.domEventHandlers({
        paste: ({ clipboardData }, { state }) => !isInString(state) && this.takePaste?.(clipboardData?.getData("text/plain") ?? ""),
      }),
      EditorView.domEventObservers({
        mousemove: (event, view) => { this.point(view.posAtCoords(event) ?? undefined); },
        mouseleave: () => { this.point(undefined); },
        focus: () => { this.reportHistory(); },
        blur: () => { this.point(undefined); },
      }),
    ];
    this.histories = new Histories(this.extensions);
    this.view = new EditorView({ parent, extensions: this.extensions });
    addEventListener("keydown", (event) => { this.travel(event); });
    addEventListener("pagehide", () => { this.keepHistory(); });
  }

  /** A new `turn` brings another document, with an undo history of its own. Otherwise `text` is an edit. */
  show(turn: number, id: string, text: string, name?: Foreign): void {
    if (turn !== this.shown?.turn) this.open(id, text);
    this.shown = { turn, id };
    this.setText(text);
    const wanted = name ? foreign[name] : Editor.script;
    if (language.get(this.view.state) !== wanted) this.view.dispatch({ effects: language.reconfigure(wanted) });
  }

  /** `take` sees each text that is pasted outside the script's strings, and says whether it has dealt with it. */
  offerPastes(take: (text: string) => boolean): void {
    this.takePaste = take;
  }

  static undo(): void {
    if (Editor.latest) undo(Editor.latest.view);
  }

  static redo(): void {
    if (Editor.latest) redo(Editor.latest.view);
  }

  static setLibrary(library: Entry[]): void {
    Editor.library = library;
  }

  private open(id: string, text: string): void {
    this.keepHistory();
    const recalled = this.histories.recall(id);
    this.view.setState(recalled ?? EditorState.create({ extensions: this.extensions }));
    this.view.scrollDOM.scrollTop = 0;
    if (recalled) {
      foldLesson(this.view, 0);
      foldHeaders(this.view);
      // Scrolling the editor alone leaves the page where it is.
      this.view.requestMeasure({
        read: (view) => view.lineBlockAt(view.state.selection.main.head).bottom - view.scrollDOM.clientHeight / 2,
        write: (top, view) => { view.scrollDOM.scrollTop = top; },
      });
    }
    this.setText(text, recalled !== undefined);
    this.point(undefined);
    this.reportHistory();
    // Two documents may hold one text, which is not compiled again.
    if (this.annotated) this.annotate(...this.annotated);
  }

  /** Changes only the part that differs, as one step of the undo history. */
  private setText(text: string, isStep = true): void {
    const old = this.text();
    if (old === text) return;
    const shared = Math.min(old.length, text.length);
    let head = 0;
    while (head < shared && old[head] === text[head]) head++;
    let tail = 0;
    while (head + tail < shared && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    this.view.dispatch({
      changes: { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) },
      annotations: [isolateHistory.of("full"), Transaction.addToHistory.of(isStep), Transaction.remote.of(true)],
    });
    foldLesson(this.view, head);
    foldHeaders(this.view);
    if (isStep && head + tail === old.length) this.scrollTo(head, text.length - tail);
  }

  /** Shows new text, or else its start. Scrolling the editor alone leaves the page where it is. */
  private scrollTo(from: number, to: number): void {
    this.view.requestMeasure({
      read: (view) => {
        const block = (at: number): BlockInfo => view.lineBlockAt(Math.min(at, view.state.doc.length));
        const margin = 2 * view.defaultLineHeight;
        const least = block(to).bottom + margin - view.scrollDOM.clientHeight;
        return Math.min(Math.max(view.scrollDOM.scrollTop, least), block(from).top - margin);
      },
      write: (top, view) => { view.scrollDOM.scrollTop = top; },
    });
  }

  /** Spans mean nothing in any text but `source`, so annotations of an older text are dropped. */
  annotate(source: string, annotations: Annotations): void {
    this.annotated = [source, annotations];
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

  private keepHistory(): void {
    if (this.shown) this.histories.keep(this.shown.id, this.view.state);
  }

  private reportHistory(): void {
    Editor.latest = this;
    this.onHistory(undoDepth(this.view.state) > 0, redoDepth(this.view.state) > 0);
  }

  /** Undo and redo work wherever the focus is, but for a dialog and a field with a history of its own. */
  private travel(event: KeyboardEvent): void {
    if (Editor.latest !== this || event.defaultPrevented || event.altKey || !(event.ctrlKey || event.metaKey)) return;
    // A layout without Latin letters has these shortcuts on the keys of Z and Y.
    const letter = (/^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
    if (letter !== "z" && (letter !== "y" || event.metaKey)) return;
    if (document.querySelector("dialog[open]") || document.activeElement?.matches(TEXT_FIELD)) return;
    event.preventDefault();
    (letter === "z" && !event.shiftKey ? undo : redo)(this.view);
  }

  private report(update: ViewUpdate): void {
    if (update.docChanged) {
      this.point(undefined);
      this.reportHistory();
      const isTyped = !update.transactions.every((change) => change.annotation(Transaction.remote));
      if (isTyped && !update.startState.doc.eq(update.state.doc)) {
        this.onEdit(this.text(), update.transactions.some(replacesScript));
      }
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

function replacesScript(change: Transaction): boolean {
  const old = change.startState.doc.toString().trim().length;
  // What an undo takes back may be the page's own edit, which reaches from the first difference to the last.
  const enough = change.isUserEvent("undo") || change.isUserEvent("redo") ? old : MOST * old;
  let isWhole = false;
  change.changes.iterChanges((from, to, _from, _to, inserted) => {
    isWhole ||= to - from >= enough && Math.max(old, inserted.length) >= LEAST_SCRIPT;
  });
  return isWhole;
}
