// The roofline: the most operations a second that a machine allows at each arithmetic intensity.

import { numberField } from "./controls.ts";
import { item, rounded } from "./data.ts";
import { mark } from "./shapes.ts";
import { label, line, path, resize, type Position } from "./svg.ts";

export interface Machine {
  /** In GFLOP/s. */
  peak: number;
  /** In GB/s. */
  bandwidth: number;
}

export interface Placed {
  step: number;
  intensity: number;
}

const HEIGHT = 250;

/** The fields that edit a machine's two limits. */
export function machineFields(machine: Machine, changed: () => void): HTMLElement[] {
  const field = (name: string, key: keyof Machine): HTMLElement =>
    numberField(name, "any", machine[key], (value) => {
      machine[key] = value;
      changed();
    });
  return [field("Peak GFLOP/s", "peak"), field("Memory GB/s", "bandwidth")];
}

/** `1–3, 5`, for steps that are counted from 0. */
function numbered(steps: number[]): string {
  const text = (step: number): string => {
    const [follows, leads] = [steps.includes(step - 1), steps.includes(step + 1)];
    return follows ? (leads ? "" : `–${step + 1}`) : `, ${step + 1}`;
  };
  return steps.map(text).join("").slice(2);
}

/** The steps from left to right, in groups that lie too close for a label each. */
function crowds(steps: Placed[], x: (intensity: number) => number): Placed[][] {
  const all: Placed[][] = [];
  for (const placed of steps.toSorted((a, b) => a.intensity - b.intensity)) {
    const last = all.at(-1);
    if (last && x(placed.intensity) - x(item(last, 0).intensity) < 10) last.push(placed);
    else all.push([placed]);
  }
  return all;
}

export function drawRoofline(
  drawing: SVGSVGElement,
  width: number,
  { peak, bandwidth }: Machine,
  steps: Placed[],
  chosen: number,
): void {
  const ridge = peak / bandwidth;
  const bound = (intensity: number): number => Math.min(peak, intensity * bandwidth);
  const powers = [ridge, ...steps.map(({ intensity }) => intensity)].map(Math.log10);
  const [first, last] = [Math.floor(Math.min(...powers) - 0.3), Math.ceil(Math.max(...powers) + 0.3)];
  const [lowest, highest] = [Math.floor(Math.log10(bound(10 ** first))), Math.log10(peak) + 0.4];
  const [left, right, top, bottom] = [64, width - 24, 30, HEIGHT - 42];
  const x = (intensity: number): number => left + ((Math.log10(intensity) - first) / (last - first)) * (right - left);
  const y = (rate: number): number => bottom - ((Math.log10(rate) - lowest) / (highest - lowest)) * (bottom - top);
  const on = (intensity: number): Position => [x(intensity), y(bound(intensity))];
  const decades = (from: number, to: number): number[] =>
    Array.from({ length: Math.floor(to) - from + 1 }, (_, at) => Number(`1e${from + at}`));
  const roof = line(on(10 ** first), on(ridge), on(10 ** last));

  const marks = crowds(steps, x).flatMap((crowd, at) => {
    const [across, up] = on(item(crowd, at % 2 ? crowd.length - 1 : 0).intensity);
    const text = `step${crowd.length > 1 ? "s" : ""} ${numbered(crowd.map(({ step }) => step).sort((a, b) => a - b))}`;
    const points = [...new Set(crowd.map(({ intensity }) => intensity))].map(on);
    const ringed = crowd.find(({ step }) => step === chosen);
    return [
      path("drop", points.map((point) => line(point, [point[0], bottom])).join("")),
      path("dots", points.map((point) => mark(0, point, 4.5)).join("")),
      path("running", ringed ? mark(0, on(ringed.intensity), 8.5) : ""),
      label(at % 2 ? "key" : "key end", at % 2 ? [across + 10, up + 14] : [across - 10, up - 12], text),
    ];
  });
  drawing.replaceChildren(
    path(
      "grid",
      [
        ...decades(first, last).map((at) => line([x(at), top], [x(at), bottom])),
        ...decades(lowest, highest).map((at) => line([left, y(at)], [right, y(at)])),
      ].join(""),
    ),
    path("under-roof", `${roof}V${bottom}H${left}z`),
    path("roof", roof),
    ...decades(first, last).map((at) => label("tick", [x(at), bottom + 13], at)),
    ...decades(lowest, highest).map((at) => label("tick end", [left - 8, y(at)], at)),
    label("key end", [right, bottom + 31], "operations per byte"),
    label("key", [16, 14], "GFLOP/s at best, on the model"),
    label("", [left + 6, y(peak) - 11], `${rounded(peak)} GFLOP/s`),
    ...marks,
  );
  drawing.ariaLabel = `Roofline. Memory limits a kernel below ${rounded(ridge)} operations per byte.`;
  resize(drawing, width, HEIGHT);
}
