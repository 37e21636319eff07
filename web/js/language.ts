// The colours of Python, with loopy's own language picked out inside its strings, and those of C.

import { pythonLanguage } from "@codemirror/lang-python";
import { indentUnit, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { EditorState, Prec, RangeSetBuilder, type Extension } from "@codemirror/state";
import { Decoration, EditorView, type DecorationSet } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";

const pythonTags = tagHighlighter([
  { tag: [tags.keyword, tags.bool, tags.null], class: "tok-keyword" },
  { tag: tags.comment, class: "tok-comment" },
  { tag: tags.string, class: "tok-string" },
  { tag: tags.number, class: "tok-number" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], class: "tok-function" },
]);

const loopyWords = /\b(?:for|end|if|elif|else|with|and|or|not|mod|exists|sum|product|[lg]barrier)\b/g;
const loopyWord = Decoration.mark({ class: "tok-loopy" });

export const python: Extension = [
  pythonLanguage,
  indentUnit.of("    "),
  syntaxHighlighting(pythonTags),
  Prec.highest(EditorView.decorations.of((view) => wordsInStrings(view.state, view.viewport))),
];

/** Loop nests need no parser to be coloured. Each group is named after its class. */
const cTokens = new RegExp([
  /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/,
  /(?<keyword>#\s*\w+|\b(?:for|if|else|while|do|return|static|inline|const|restrict)\b)/,
  /(?<type>\b(?:void|float|double|int|long|short|char|bool|unsigned|signed|\w+_t)\b)/,
  /(?<number>\b\d[\w.]*)/,
  /(?<function>\b\w+(?=\())/,
].map(({ source }) => source).join("|"), "g");

export const c: Extension = [
  indentUnit.of("  "),
  EditorState.languageData.of(() => [{ commentTokens: { line: "//" } }]),
  EditorView.decorations.compute(["doc"], ({ doc }) => tokensOfC(doc.toString())),
];

function tokensOfC(text: string): DecorationSet {
  const tokens = new RangeSetBuilder<Decoration>();
  for (const { 0: token, index, groups = {} } of text.matchAll(cTokens)) {
    const kind = Object.keys(groups).find((name) => groups[name] === token) ?? "";
    tokens.add(index, index + token.length, Decoration.mark({ class: `tok-${kind}` }));
  }
  return tokens.finish();
}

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
