// The undo history and cursor of each document that has been open in this tab. They outlast a reload where the
// browser allows it, in a storage of their own, so that they never take the room of a document.

import { historyField, redoDepth, undoDepth } from "@codemirror/commands";
import { EditorState, type Extension } from "@codemirror/state";

const fields = { history: historyField };

function keyOf(id: string): string {
  return `loopscope.history.${id}`;
}

export class Histories {
  private readonly states = new Map<string, EditorState>();

  constructor(private readonly extensions: Extension) {}

  keep(id: string, state: EditorState): void {
    if (undoDepth(state) + redoDepth(state) === 0) return;
    this.states.set(id, state);
    try {
      sessionStorage.removeItem(keyOf(id));
      sessionStorage.setItem(keyOf(id), JSON.stringify(state.toJSON(fields)));
    } catch {
      // This history then lasts as long as the page.
    }
  }

  /** The document as this tab left it, if it was edited here. */
  recall(id: string): EditorState | undefined {
    return this.states.get(id) ?? this.stored(id);
  }

  private stored(id: string): EditorState | undefined {
    try {
      const json = sessionStorage.getItem(keyOf(id));
      return json === null ? undefined : EditorState.fromJSON(JSON.parse(json), { extensions: this.extensions }, fields);
    } catch {
      return undefined;
    }
  }
}
