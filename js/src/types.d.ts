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

export interface Witness {
  kind: "reordered" | "race" | "storage";
  sizes: Record<string, number>;
  element: string;
  accesses: { line: number | null; statement: string; iteration: Record<string, number>; writes: boolean }[];
}

export interface Step {
  step: number;
  line: number;
  function: string;
  call: string;
  verdict: "preserves" | "changes" | "defines" | "pending" | "unknown";
  repaired: boolean;
  explanation: string;
  witness: Witness | null;
  hint: string | null;
}

export interface Report {
  steps: Step[];
  diagnostics: Diagnostic[];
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
