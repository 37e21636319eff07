// A lesson's opening comment is folded away, since the lesson pane shows it.

import { codeFolding, foldEffect, unfoldAll } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";

export const lessonFolding: Extension = codeFolding({
  placeholderDOM: (_, unfold) => {
    const button = Object.assign(document.createElement("button"), { className: "unfold", textContent: "edit the text" });
    button.addEventListener("click", unfold);
    return button;
  },
});

/** Folds the comment anew after the page has changed the script from `changed` on, unless that left it alone. */
export function foldLesson(view: EditorView, changed: number): void {
  const [comment, title] = /^(\s*#\s*Lesson:.*)(?:\n[ \t]*#.*)+/.exec(view.state.doc.toString()) ?? [];
  if (comment !== undefined && changed >= comment.length) return;
  unfoldAll(view);
  if (comment === undefined || title === undefined) return;
  view.dispatch({
    effects: foldEffect.of({ from: title.length, to: comment.length }),
    selection: { anchor: view.state.doc.length },
    scrollIntoView: true,
  });
}
