// The colours of Python, with loopy's own language picked out inside its strings, and those of C and Fortran.

import { pythonLanguage } from "@codemirror/lang-python";
import { indentUnit, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { EditorState, Prec, type Extension, type Range } from "@codemirror/state";
import { Decoration, EditorView, type DecorationSet } from "@codemirror/view";
import type { SyntaxNode } from "@lezer/common";
import { tagHighlighter, tags } from "@lezer/highlight";

const pythonTags = tagHighlighter([
  { tag: [tags.keyword, tags.bool, tags.null], class: "tok-keyword" },
  { tag: tags.comment, class: "tok-comment" },
  { tag: tags.string, class: "tok-string" },
  { tag: tags.number, class: "tok-number" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], class: "tok-function" },
]);

const loopyWords = /\b(?:for|end|if|elif|else|with|and|or|not|mod|exists|sum|product|[lg]barrier)\b/g;
const sourceText = Decoration.mark({ class: "tok-source" });

export const python: Extension = [
  pythonLanguage,
  indentUnit.of("    "),
  syntaxHighlighting(pythonTags),
  Prec.highest(EditorView.decorations.of((view) => wordsInStrings(view.state, view.viewport))),
];

export type Foreign = "C" | "Fortran";

/** Loop nests need no parser to be coloured. Each group is named after its class. */
const tokens: Record<Foreign, RegExp> = {
  C: anyOf("g", [
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/,
    /(?<keyword>#\s*\w+|\b(?:for|if|else|while|do|switch|case|break|continue|return|static|inline|const|restrict|typedef)\b)/,
    /(?<type>\b(?:void|float|double|int|long|short|char|bool|unsigned|signed|\w+_t)\b)/,
    /(?<number>\b\d[\w.]*)/,
    /(?<function>\b\w+(?=\())/,
  ]),
  Fortran: anyOf("gim", [
    /(?<comment>!.*|^(?:\*|c(?![\w(]| *=)).*)/,
    /(?<keyword>\b(?:end ?)?(?:do|if|subroutine|function|module|program|where|forall|select)\b|\b(?:end|then|else ?(?:if)?|call|return|continue|cycle|implicit|none|use|contains|intent|parameter|dimension)\b)/,
    /(?<type>\b(?:real|integer|logical|complex|double precision)\b)/,
    /(?<number>\b\d[\w.]*)/,
  ]),
};

export const foreign: Record<Foreign, Extension> = { C: whole("C", "//"), Fortran: whole("Fortran", "!") };

/** Whether the selection lies between the quotes of one string. */
export function isInString(state: EditorState): boolean {
  const { from, to } = state.selection.main;
  const node = syntaxTree(state).resolveInner(from);
  return node.name.endsWith("String") && to < node.to;
}

function anyOf(flags: string, patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), flags);
}

function whole(language: Foreign, comment: string): Extension {
  return [
    indentUnit.of("  "),
    EditorState.languageData.of(() => [{ commentTokens: { line: comment } }]),
    EditorView.decorations.compute(["doc"], ({ doc }) => Decoration.set([...coloured(doc.toString(), 0, tokens[language])])),
  ];
}

/** `text` starts at `offset`. A match in no named group is a word of loopy's. */
function* coloured(text: string, offset: number, pattern: RegExp): Generator<Range<Decoration>> {
  for (const { 0: token, index, groups = {} } of text.matchAll(pattern)) {
    const kind = Object.keys(groups).find((name) => groups[name] === token) ?? "loopy";
    yield Decoration.mark({ class: `tok-${kind}` }).range(offset + index, offset + index + token.length);
  }
}

/** The language that the call around a string reads. */
function readerOf(state: EditorState, string: SyntaxNode): Foreign | undefined {
  let call = string.parent;
  while (call && call.name !== "CallExpression") call = call.parent;
  const callee = call?.firstChild ? state.sliceDoc(call.from, call.firstChild.to) : "";
  return callee.endsWith("parse_c") ? "C" : callee.endsWith("_fortran") ? "Fortran" : undefined;
}

function wordsInStrings(state: EditorState, range: { from: number; to: number }): DecorationSet {
  const words: Range<Decoration>[] = [];
  syntaxTree(state).iterate({
    ...range,
    enter: ({ name, from, to, node }) => {
      if (name !== "String") return;
      const text = state.sliceDoc(from, to);
      const language = text.includes("\n") ? readerOf(state, node) : undefined;
      if (language) words.push(sourceText.range(from, to));
      for (const word of coloured(text, from, language ? tokens[language] : loopyWords)) {
        if (word.to >= range.from && word.from <= range.to) words.push(word);
      }
    },
  });
  return Decoration.set(words, true);
}
