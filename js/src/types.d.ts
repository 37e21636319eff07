export type Target = "opencl" | "c" | "wgsl" | "cuda";

export interface Diagnostic {
  severity: "error" | "warning" | "note";
  /** Lines and columns count from 1. A diagnostic with no place has none. */
  line: number | null;
  column: number | null;
  message: string;
  hint: string | null;
  cause: "script" | "target" | "incomplete" | "limit" | "internal";
  related: { line: number | null; message: string }[];
}

/** An element that two kernels leave with different values. Each pair has the earlier or first kernel first. */
export interface Divergence {
  element: string;
  formulas: [string, string];
  values: [string, string];
  /** Where each parts from the other. A kernel that leaves the element as it was has no line. */
  lines: [number | null, number | null];
}

export interface Witness {
  kind: "reordered" | "race" | "storage" | "value";
  sizes: Record<string, number>;
  element: string;
  accesses: { line: number | null; statement: string; iteration: Record<string, number>; writes: boolean }[];
  /** The elements of the inputs that matter, with their values. */
  inputs: Record<string, string>;
  divergence: Divergence | null;
}

export interface Step {
  step: number;
  line: number;
  function: string;
  call: string;
  verdict: "preserves" | "changes" | "defines" | "pending" | "unknown";
  /** It preserves only up to the order and grouping of floating-point sums and products. */
  rounding: boolean;
  repaired: boolean;
  /** It is repaired by `ls.define`. */
  accepted: boolean;
  /** What its kernel still has from an earlier step. */
  inherits: { step: number; flaw: "change" | "race" | "doubt" } | null;
  /** What the page's badge says beside the verdict. */
  qualifier: string | null;
  explanation: string;
  witness: Witness | null;
  hint: string | null;
}

export interface Report {
  steps: Step[];
  diagnostics: Diagnostic[];
  /** What each call of `print` writes, without its last newline. */
  printed: { line: number; text: string }[];
}

export interface Equivalence {
  /** There is none if one of the diagnostics is an error. */
  verdict: "equal" | "equal_up_to_rounding" | "differs" | "unknown" | null;
  explanation: string | null;
  witness: (Divergence & { sizes: Record<string, number>; inputs: Record<string, string> }) | null;
  /** For `unknown`, the sizes at which runs of the two agreed. */
  agreed: Record<string, number>[];
  /** One that is about both sources has no `source`. */
  diagnostics: (Diagnostic & { source: 1 | 2 | null })[];
}

export interface Aim {
  for: "cpu" | "gpu";
  /** The model of the CPU, by default `avx2`. */
  cpu?: "avx512" | "avx2" | "neon" | "sse2" | "wasm";
  threads?: number;
  /** The sizes that matter most. The steps hold for all sizes. */
  params?: Record<string, number>;
  /** Whether floating-point sums and products may be regrouped. */
  reassociate?: boolean;
}

export interface Optimized {
  script: string;
  /** Says what it is optimised for. */
  heading: string;
  /** Those that were given. The others are taken to be large. */
  sizes: Record<string, number>;
  /** `names` says what the loops and statements are that a line names and the script does not show. */
  tactics: { purpose: string; steps: { line: string; reason: string; names: [string, string][] }[] }[];
  /** Why steps that one would expect are missing. */
  notes: string[];
}

export interface Link {
  script: string;
  /** Counted from 1. The last step by default. */
  step?: number;
  target?: Target;
  /** Sizes and other scalar arguments. */
  params?: Record<string, number>;
  seed?: number;
  /** The release that made the link. `makeLink` writes its own. */
  release?: string;
}
