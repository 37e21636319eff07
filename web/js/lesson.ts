// A lesson's opening comment is folded away, since the lesson pane shows it.

import { codeFolding, foldEffect, unfoldAll } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";

/** The opening comment and its title. It goes on past blank lines as far as the last key before the code. */
const OPENING = /^(\s*#\s*Lesson:.*)(?:(?:\n[ \t]*(?:#.*)?)*\n[ \t]*#[# ]*(?:challenge|hint|goal|seal)s? *:.*)?(?:\n[ \t]*#.*)*/i;

export const lessonFolding: Extension = codeFolding({
  placeholderDOM: (_, unfold) => {
    const button = Object.assign(document.createElement("button"), { className: "unfold", textContent: "edit the text" });
    button.addEventListener("click", unfold);
    return button;
  },
});

/** Folds the comment anew after the page has changed the script from `changed` on, unless that left it alone. */
export function foldLesson(view: EditorView, changed: number): void {
  const [comment, title] = OPENING.exec(view.state.doc.toString()) ?? [];
  if (comment !== undefined && changed >= comment.length) return;
  unfoldAll(view);
  if (comment === undefined || title === undefined || comment === title) return;
  view.dispatch({
    effects: foldEffect.of({ from: title.length, to: comment.length }),
    selection: { anchor: view.state.doc.length },
  });
  // Only the editor scrolls to the end. `scrollIntoView` would take the page along, past the title of the lesson.
  view.requestMeasure({
    read: () => view.scrollDOM.scrollHeight,
    write: (end) => {
      view.scrollDOM.scrollTop = end;
    },
  });
}
