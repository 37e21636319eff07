// Python, with loopy's own language picked out inside its strings.

import { pythonLanguage } from "@codemirror/lang-python";
import { indentUnit, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { Prec, RangeSetBuilder, type EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView, type DecorationSet } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";

const python = tagHighlighter([
  { tag: [tags.keyword, tags.bool, tags.null], class: "tok-keyword" },
  { tag: tags.comment, class: "tok-comment" },
  { tag: tags.string, class: "tok-string" },
  { tag: tags.number, class: "tok-number" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], class: "tok-function" },
]);

const loopyWords = /\b(?:for|end|if|elif|else|with|and|or|not|mod|exists|sum|product|[lg]barrier)\b/g;
const loopyWord = Decoration.mark({ class: "tok-loopy" });

export const language: Extension = [
  pythonLanguage,
  indentUnit.of("    "),
  syntaxHighlighting(python),
  Prec.highest(EditorView.decorations.of((view) => wordsInStrings(view.state, view.viewport))),
];

function wordsInStrings(state: EditorState, range: { from: number; to: number }): DecorationSet {
  const words = new RangeSetBuilder<Decoration>();
  syntaxTree(state).iterate({
    ...range,
    enter: ({ name, from, to }) => {
      if (name !== "String") return;
      for (const word of state.sliceDoc(from, to).matchAll(loopyWords)) {
        words.add(from + word.index, from + word.index + word[0].length, loopyWord);
      }
    },
  });
  return words.finish();
}
