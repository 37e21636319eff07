// The view of exact counts: every step's totals on a roofline, and the chosen step's formulas.

import { element } from "../dom.ts";
import { saveButton, select, SizeFields } from "./controls.ts";
import { inBytes, rounded, type Host, type Settings, type Sizes } from "./data.ts";
import { drawRoofline, machineFields, type Machine } from "./roofline.ts";
import { svg, unit } from "./svg.ts";
import { figures, heading, refusedRow, row, stepButton, table } from "./tables.ts";

/** With a doubt it is an upper bound, or has neither formula nor value. */
interface Figure {
  formula: string | null;
  value: number | null;
  doubt: string | null;
}

interface ArrayBytes {
  variable: string;
  space: string;
  direction: string;
  bytes: Figure;
}

interface Counts {
  flops: Figure;
  global_bytes: Figure;
  local_bytes: Figure;
  footprint_bytes: Figure;
  barriers: Figure;
  launches: Figure;
  intensity: number | null;
  footprint_intensity: number | null;
  operations: { dtype: string; name: string; count: Figure }[];
  accesses: ArrayBytes[];
  footprints: ArrayBytes[];
}

export interface CountedSteps {
  sizes: Sizes;
  steps: [title: string, outcome: { Ok: Counts } | { Err: { message: string } }][];
}

type Intensity = "intensity" | "footprint_intensity";

const TRAFFIC: [Intensity, string][] = [
  ["intensity", "all global accesses"],
  ["footprint_intensity", "each element once"],
];

function amount({ value, doubt }: Figure, text: (value: number) => string): string {
  return value === null ? "not known" : `${doubt === null ? "" : "≤ "}${text(value)}`;
}

function compact(value: number): string {
  const short = value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  return value < 1e4 ? rounded(value) : value < 1e15 ? short.replace("B", "G") : value.toExponential(2);
}

/** With every digit, as long as a double has them all. */
function whole(value: number): string {
  return Number.isSafeInteger(value) ? rounded(value) : compact(value);
}

function stepTable({ steps }: CountedSteps, chosen: number, traffic: Intensity, host: Host): HTMLElement {
  const headings = ["Step", "Per byte", "Operations", "Global", "Local", "Footprint", "Barriers"];
  const rows = steps.map(([title, outcome], step) => {
    const name = stepButton(step, title, chosen, host);
    if ("Err" in outcome) return refusedRow(name, outcome.Err.message, headings.length);
    const { flops, global_bytes, local_bytes, footprint_bytes, barriers, [traffic]: intensity } = outcome.Ok;
    return row(
      name,
      element("b", "", intensity === null ? "none" : rounded(intensity)),
      amount(flops, compact),
      ...[global_bytes, local_bytes, footprint_bytes].map((bytes) => amount(bytes, inBytes)),
      amount(barriers, compact),
    );
  });
  return table("Steps counted", headings, rows);
}

function formulaTable(counts: Counts): HTMLElement {
  const line = (name: string, figure: Figure, style = ""): HTMLElement => {
    const { formula, doubt } = figure;
    const why = doubt === null ? "" : `${formula === null ? "Not known" : " at most"}, since ${doubt.replaceAll("`", "")}`;
    const words = element("span", "", element("code", "", formula ?? ""), element("span", "muted", why));
    return row(element(style ? "span" : "b", style, name), amount(figure, whole), words);
  };
  const arrays = (all: ArrayBytes[], space: string): HTMLElement[] =>
    all.filter((it) => it.space === space).map((it) => line(`${it.direction} ${it.variable}`, it.bytes, "detail"));
  const local = arrays(counts.accesses, "local");
  const rows = [
    line("Operations", counts.flops),
    ...counts.operations.map((it) => line(`${it.dtype} ${it.name}`, it.count, "detail")),
    line("Global bytes", counts.global_bytes),
    ...arrays(counts.accesses, "global"),
    ...(local.length > 0 ? [line("Local bytes", counts.local_bytes), ...local] : []),
    line("Footprint bytes", counts.footprint_bytes),
    ...arrays(counts.footprints, "global"),
    line("Barriers", counts.barriers),
    line("Launches", counts.launches),
  ];
  return table("Formulas", ["Count", "Value", "Formula"], rows);
}

export class CountsView {
  readonly #steps = figures("Counts of the steps");
  readonly #formulas = figures("Formulas of the chosen step");
  readonly #roofline = svg("svg", { class: "drawing", role: "img" });
  readonly #stage = element("div", "arrays", this.#roofline);
  readonly #unplaced = element("p", "empty", "No step has an exact count of both floating-point operations and bytes.");
  readonly #machine: Machine = { peak: 1000, bandwidth: 100 };
  readonly #sizes: SizeFields;
  readonly #parts: HTMLElement[];
  #traffic: Intensity = "intensity";
  #host: Host | undefined;
  #counted: CountedSteps | undefined;
  #step = 0;

  constructor(private readonly settings: Settings) {
    this.#sizes = new SizeFields(settings, () => this.#host?.ask(settings));
    this.#formulas.classList.add("formulas");
    const traffic = select("Bytes", TRAFFIC, this.#traffic, (value) => {
      this.#traffic = value;
      this.#draw();
    });
    const limits = machineFields(this.#machine, this.#drawRoofline.bind(this));
    const below = [
      heading("Roofline", "model", "set your machine's two peaks; a bound, not a timing"),
      element("div", "options", ...limits, traffic, saveButton(this.#roofline, "roofline")),
      this.#stage,
      this.#unplaced,
      heading("Steps", "counted", "floating-point operations, and bytes read and written"),
      this.#steps,
      heading("Formulas", "counted", "of the chosen step, for sizes of at least 1"),
      this.#formulas,
    ];
    this.#parts = [element("div", "options", this.#sizes.root), element("div", "", ...below)];
    // Drawing changes the stage's height, which must not happen while sizes are being observed.
    new ResizeObserver(() => requestAnimationFrame(this.#drawRoofline.bind(this))).observe(this.#stage);
  }

  mount(parent: HTMLElement, host: Host): void {
    [this.#host, this.#counted] = [host, undefined];
    parent.replaceChildren(...this.#parts);
    host.ask(this.settings);
  }

  show(counted: CountedSteps, step: number): void {
    [this.#counted, this.#step] = [counted, step];
    this.#sizes.show(counted.sizes);
    this.#draw();
  }

  #draw(): void {
    if (!this.#counted || !this.#host) return;
    this.#steps.replaceChildren(stepTable(this.#counted, this.#step, this.#traffic, this.#host));
    const outcome = this.#counted.steps[this.#step]?.[1];
    if (outcome)
      this.#formulas.replaceChildren("Ok" in outcome ? formulaTable(outcome.Ok) : element("p", "empty", outcome.Err.message));
    this.#drawRoofline();
  }

  /** A kernel that only copies has no place on it, and nor has one whose counts are only bounds. */
  #drawRoofline(): void {
    const placed = (this.#counted?.steps ?? [])
      .map(([, outcome], step) => ({ step, intensity: ("Ok" in outcome ? outcome.Ok[this.#traffic] : 0) ?? 0 }))
      .filter(({ intensity }) => intensity > 0);
    [this.#stage.hidden, this.#unplaced.hidden] = [placed.length === 0, placed.length > 0];
    drawRoofline(this.#roofline, Math.max(240, this.#stage.clientWidth / unit()), this.#machine, placed, this.#step);
  }
}
