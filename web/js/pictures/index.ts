// What `web/src/page/views/pictures.rs` calls. A view lasts as long as its document, so its choices outlast its tab.

import { CountsView, type CountedSteps } from "./counts.ts";
import type { Host, Memory, Settings, Space, Span, Totals } from "./data.ts";
import { IterationView } from "./iterations.ts";
import { MemoryView } from "./memory.ts";

/** The cache is small, as the arrays are, so that it overflows as a real one does. */
function settings(): Settings {
  return { sizes: {}, cache: { bytes: 1024, line: 32, ways: 8 } };
}

let iterations = new IterationView(settings());
let memory = new MemoryView(settings());
let counts = new CountsView(settings());
let owner: number | undefined;

/** Forgets every choice that was made for another document. */
export function belongTo(document: number): void {
  if (document !== (owner ?? document)) {
    iterations = new IterationView(settings());
    memory = new MemoryView(settings());
    counts = new CountsView(settings());
  }
  owner = document;
}

export function mount(
  view: "iterations" | "memory" | "counts",
  parent: HTMLElement,
  ask: (settings: string) => void,
  point: (spans: Span[]) => void,
  choose: (step: number) => void,
): void {
  const host: Host = {
    ask: (wanted) => {
      ask(JSON.stringify(wanted));
    },
    point,
    choose,
  };
  ({ iterations, memory, counts })[view].mount(parent, host);
}

export function drawIterations(json: string): void {
  iterations.show(JSON.parse(json) as Space);
}

export function drawMemory(json: string, step: number): void {
  memory.show(JSON.parse(json) as Memory, step);
}

export function drawFigures(json: string): void {
  memory.compare(JSON.parse(json) as Totals);
}

export function drawCounts(json: string, step: number): void {
  counts.show(JSON.parse(json) as CountedSteps, step);
}

export function seekWitness(): void {
  iterations.seekWitness();
}
