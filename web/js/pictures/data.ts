// What `core/src/view` sends, and what the page asks it for.

export interface Span {
  start: number;
  end: number;
}

export type Sizes = [name: string, size: number][];

/** The loops of which only some values are drawn. */
export type Cuts = [name: string, first: number, last: number][];

export interface CacheShape {
  bytes: number;
  line: number;
  ways: number;
}

export interface Settings {
  sizes: Record<string, number>;
  cache: CacheShape;
}

/** The page around a picture. */
export interface Host {
  ask(settings: Settings): void;
  point(spans: Span[]): void;
  choose(step: number): void;
}

export interface Frames<T> {
  first: T[];
  whole: T[] | null;
  now: T[];
}

export type Frame = keyof Frames<unknown>;

export interface Statement {
  root: string;
  text: string;
  whole_text: string | null;
  span: Span;
  is_work: boolean;
  loops: Frames<string>;
}

export interface Point {
  statement: number;
  at: Frames<number>;
  time: number;
  tile: number;
  group: number;
}

export interface Arrow {
  from: number;
  to: number;
  kind: "flow" | "anti" | "output" | "reduction";
  is_broken: boolean;
}

export interface Space {
  sizes: Sizes;
  cuts: Cuts;
  statements: Statement[];
  points: Point[];
  arrows: Arrow[];
  witness: { sizes: Sizes; element: string; arrow: number | null } | null;
}

export interface Figures {
  sizes: Sizes;
  part: Cuts;
  operations: number;
  bytes: [inPrivate: number, inLocal: number, inGlobal: number];
  filled: number;
  barriers: number;
}

export interface Storage {
  name: string;
  is_local: boolean;
  shape: number[];
  strides: number[];
  offset: number;
  address: number;
  element_bytes: number;
  swizzle_mask: number;
}

export interface Site {
  text: string;
  span: Span;
  array: number;
  is_write: boolean;
  accesses: number;
  misses: number;
  requests: number;
  cost: number;
  least: number;
}

export interface Memory {
  figures: Figures;
  cache: CacheShape;
  has_warps: boolean;
  arrays: Storage[];
  sites: Site[];
  accesses: [sites: number[], positions: number[]];
  moments: number[];
  fills: [access: number, line: number, evicted: number | null][];
  holders: [position: number, lane: number][][];
}

export type Totals = [
  steps: { title: string }[],
  figures: [step: number, outcome: { Ok: Figures } | { Err: { message: string } }][],
];

/** The item at an index that the compiler gave. */
export function item<T>(list: readonly T[], index: number): T {
  const found = list[index];
  if (found === undefined) throw new RangeError(`no item ${index}`);
  return found;
}

/** `i = 2, j = 0` */
export function listed(values: Sizes): string {
  return values.map(([name, value]) => `${name} = ${value}`).join(", ");
}

/** `i = 0, j = 16…31` */
export function ranges(cuts: Cuts): string {
  return cuts.map(([name, first, last]) => `${name} = ${first}${first < last ? `…${last}` : ""}`).join(", ");
}

export function rounded(value: number): string {
  return value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 });
}

export function inBytes(bytes: number): string {
  if (bytes >= 2 ** 40) return `${rounded(bytes / 2 ** 40)} TiB`;
  if (bytes >= 2 ** 30) return `${rounded(bytes / 2 ** 30)} GiB`;
  if (bytes >= 2 ** 20) return `${rounded(bytes / 2 ** 20)} MiB`;
  return bytes >= 1024 ? `${rounded(bytes / 1024)} KiB` : `${bytes} B`;
}
