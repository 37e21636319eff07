// Completion and hover help, from the compiler's own listing of its library.

import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorState, Extension } from "@codemirror/state";
import { hoverTooltip, type Tooltip } from "@codemirror/view";
import type { SyntaxNode } from "@lezer/common";

import { element, prose } from "./dom.ts";

export interface Entry {
  module: string;
  name: string;
  parameters: string;
  help: string;
  example: string;
}

export function help(library: () => Entry[]): Extension {
  const complete = (context: CompletionContext): CompletionResult | null =>
    functions(context, library()) ?? keywords(context, library());
  return [
    autocompletion({ override: [complete], icons: false }),
    hoverTooltip((view, position) => hover(view.state, position, library())),
  ];
}

function functions(context: CompletionContext, library: Entry[]): CompletionResult | null {
  const typed = context.matchBefore(/\b(lp|ls|loopy)\.\w*/);
  if (!typed) return null;
  const module = typed.text.startsWith("ls.") ? "ls" : "lp";
  const options = library
    .filter((entry) => entry.module === module)
    .map((entry) => ({ label: entry.name, info: (): Node => describe(entry) }));
  return { from: typed.from + typed.text.indexOf(".") + 1, options, validFor: /^\w*$/ };
}

/** The parameters of the call that the cursor is in. */
function keywords(context: CompletionContext, library: Entry[]): CompletionResult | null {
  const node = syntaxTree(context.state).resolveInner(context.pos, -1);
  const list = node.name === "VariableName" ? node.parent : node;
  const typed = context.matchBefore(/(?<=(^|[(,])\s*)\w*/);
  if (list?.name !== "ArgList" || !typed || (typed.text.length < 2 && !context.explicit)) return null;
  const parameters = entryAt(context.state, list.prevSibling, library)?.parameters ?? "";
  const options = [...parameters.matchAll(/(\w+)=/g)].map(([label]) => ({ label }));
  return { from: typed.from, options: options.filter(({ label }) => label.startsWith(typed.text)) };
}

function hover(state: EditorState, position: number, library: Entry[]): Tooltip | null {
  const node = syntaxTree(state).resolveInner(position, 1);
  const entry = node.name === "PropertyName" ? entryAt(state, node.parent, library) : undefined;
  return entry ? { pos: node.from, end: node.to, above: true, create: () => ({ dom: describe(entry) }) } : null;
}

function entryAt(state: EditorState, callee: SyntaxNode | null, library: Entry[]): Entry | undefined {
  const name = callee && state.sliceDoc(callee.from, callee.to).replace(/^loopy\./, "lp.");
  return library.find((entry) => `${entry.module}.${entry.name}` === name);
}

function describe({ module, name, parameters, help, example }: Entry): HTMLElement {
  const signature = element("code", "", element("b", "", `${module}.${name}`), `(${parameters})`);
  return element("div", "help", signature, element("p", "", ...prose(help)), element("pre", "", example));
}
