// Draws arrays as grids, with the elements in use and the lines in the cache at one moment.

import { item, ranges, type Memory, type Storage } from "./data.ts";
import { drawLanes, laneKeys } from "./lanes.ts";
import { partKey } from "./shapes.ts";
import { cross, label, legend, line, pair, path, resize, svg, type Key, type Position } from "./svg.ts";

/** The most rows and columns that are drawn of an array. */
const LONGEST_SIDE = 128;
/** An array of one axis is folded into rows of this length. */
const FOLD = 32;
const GAP = 24;
/** The longest array is not made smaller than this to save height. */
const SMALL_GRID = 128;
/** The side of a cell is the first of these at which all the arrays fit, or else 1. */
const PITCHES = [28, 24, 20, 16, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1.5];

interface Grid {
  array: Storage;
  rows: number;
  columns: number;
  /** The row, column and indices of the element at each position in memory. */
  cells: Map<number, { row: number; column: number; indices: number[] }>;
  title: string;
  corner: Position;
}

/** The last axis runs across, and the others down. */
function gridOf(array: Storage): Grid {
  const { name, shape, strides, offset, is_local } = array;
  const count = shape.reduce((product, length) => product * length, 1);
  const width = shape.length > 1 ? (shape.at(-1) ?? 1) : Math.min(count, FOLD);
  const [rows, columns] = [Math.min(Math.ceil(count / width), LONGEST_SIDE), Math.min(width, LONGEST_SIDE)];
  const cells: Grid["cells"] = new Map();
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns && row * width + column < count; column++) {
      let rest = row * width + column;
      const indices = shape
        .toReversed()
        .map((length) => {
          const index = rest % length;
          rest = Math.floor(rest / length);
          return index;
        })
        .reverse();
      cells.set(
        indices.reduce((sum, index, axis) => sum + index * item(strides, axis), offset),
        { row, column, indices },
      );
    }
  }
  const kind = array.swizzle_mask ? "swizzled" : is_local && "local";
  const remarks = [shape.join("×"), kind, rows * columns < count && "in part"].filter(Boolean);
  return { array, rows, columns, cells, title: `${name}  ${remarks.join(", ")}`, corner: [0, 0] };
}

function box([x, y]: Position, size: number): string {
  return `M${pair([x, y])}h${size}v${size}h${-size}z`;
}

/** The cells in the first 4 of the 32 banks. They make a column where a column conflicts, and else a slope. */
function firstBanks({ array, cells, corner: [x, y] }: Grid, pitch: number): string {
  const marked = [...cells].filter(([position]) => {
    const byte = position * array.element_bytes;
    return (byte ^ ((byte >> 3) & array.swizzle_mask)) % 128 < 16;
  });
  return marked.map(([, { row, column }]) => box([x + column * pitch, y + row * pitch], pitch)).join("");
}

function keyOf(style: string, text: string): Key {
  return {
    mark: path(style, style === "miss" ? cross([3, 0], 4) : style === "used" ? box([1, -2], 4) : box([-2, -5], 10)),
    text,
  };
}

export class Grids {
  readonly root = svg("svg", { class: "drawing", role: "img", "aria-label": "The arrays, and the elements in use" });
  readonly #layers = svg("g");
  #memory: Memory | undefined;
  #grids = new Map<number, Grid>();
  #pitch = 0;
  /** Whether cells show the lanes that hold them, in place of the cache and of what has been used. */
  showsLanes = false;

  draw(memory: Memory, width: number, tallest: number): void {
    if (memory !== this.#memory) {
      const used = [...new Set(memory.sites.map((site) => site.array))];
      this.#grids = new Map(used.map((at) => [at, gridOf(item(memory.arrays, at))]));
    }
    this.#memory = memory;
    const longest = Math.max(...[...this.#grids.values()].flatMap(({ rows, columns }) => [rows, columns]));
    const suits = (pitch: number): boolean =>
      this.#arrange(pitch, width) < (pitch * longest <= SMALL_GRID ? Infinity : tallest);
    this.#pitch = PITCHES.find(suits) ?? 1;
    const [pitch, bottom] = [this.#pitch, this.#arrange(this.#pitch, width)];
    const grids = [...this.#grids.values()];
    const rules = grids.flatMap(({ corner: [x, y], rows, columns }) => [
      ...Array.from({ length: rows + 1 }, (_, at) => line([x, y + at * pitch], [x + columns * pitch, y + at * pitch])),
      ...Array.from({ length: columns + 1 }, (_, at) => line([x + at * pitch, y], [x + at * pitch, y + rows * pitch])),
    ]);
    const { part } = memory.figures;
    const banked = (this.showsLanes ? [] : grids).filter(({ array }) => array.is_local && memory.has_warps);
    const keys = [
      keyOf("read", "read"),
      keyOf("written", "written"),
      keyOf("miss", "miss"),
      ...(this.showsLanes ? laneKeys() : [keyOf("cached", "in the simulated cache"), keyOf("used", "used so far")]),
      ...(banked.length > 0 ? [keyOf("bank", "banks 0 to 3")] : []),
      ...(part.length > 0 ? [partKey(`the start of a longer run: ${ranges(part)}`)] : []),
    ];
    const [shownKeys, keysHeight] = legend(keys, [12, bottom + 8], width - 24);
    this.root.replaceChildren(
      ...grids.map(({ corner: [x, y], title }) => label("title", [x, y - 11], title)),
      path(
        "cells",
        grids
          .map(({ corner: [x, y], rows, columns }) => `M${x} ${y}h${columns * pitch}v${rows * pitch}H${x}z`)
          .join(""),
      ),
      path("bank", banked.map((grid) => firstBanks(grid, pitch)).join("")),
      ...(this.showsLanes ? drawLanes(this.#held(memory), pitch) : []),
      path("mesh", pitch > 3 ? rules.join("") : ""),
      this.#layers,
      shownKeys,
    );
    resize(this.root, width, bottom + 10 + keysHeight);
  }

  /** Lights the accesses of a moment, and says what they are. */
  seek(moment: number): string {
    if (!this.#memory) return "";
    const {
      moments,
      accesses: [sites, positions],
      fills,
      has_warps,
    } = this.#memory;
    const memory = this.#memory;
    const [start, end] = moment < 0 ? [0, 0] : [item(moments, moment), moments[moment + 1] ?? sites.length];
    const [held, missed] = [new Set<number>(), new Set<number>()];
    for (const [access, filled, evicted] of fills) {
      if (access >= end) break;
      held.add(filled).delete(evicted ?? -1);
      if (access >= start) missed.add(access);
    }
    const used = memory.arrays.map(() => new Set<number>());
    for (let at = 0; at < start; at++) used[item(memory.sites, item(sites, at)).array]?.add(item(positions, at));

    const [pitch, layers] = [this.#pitch, { cached: "", used: "", read: "", written: "", miss: "" }];
    const corner = (grid: Grid, { row, column }: { row: number; column: number }, inset: number): Position => [
      grid.corner[0] + column * pitch + inset,
      grid.corner[1] + row * pitch + inset,
    ];
    for (const [at, grid] of this.showsLanes ? [] : this.#grids) {
      const { address, element_bytes, is_local } = grid.array;
      for (const [position, cell] of grid.cells) {
        if (!is_local && held.has(Math.floor((address + position * element_bytes) / memory.cache.line)))
          layers.cached += box(corner(grid, cell, 0), pitch);
        if (used[at]?.has(position)) layers.used += box(corner(grid, cell, pitch * 0.35), pitch * 0.3);
      }
    }
    const told = new Map<number, string>();
    for (let at = start; at < end; at++) {
      const { array, is_write, text } = item(memory.sites, item(sites, at));
      const grid = this.#grids.get(array);
      const cell = grid?.cells.get(item(positions, at));
      const element = grid && cell && !has_warps ? `${grid.array.name}[${cell.indices.join(", ")}]` : text;
      told.set(item(sites, at), `${is_write ? "writes" : "reads"} ${element}`);
      if (!grid || !cell) continue;
      layers[is_write ? "written" : "read"] += box(corner(grid, cell, 0), pitch);
      if (missed.has(at)) layers.miss += cross(corner(grid, cell, pitch / 2), pitch * 0.3);
    }
    this.#layers.replaceChildren(...Object.entries(layers).map(([style, d]) => path(style, d)));
    if (moment < 0) return "Play or scrub to see each access";
    return `${has_warps ? "a warp " : ""}${[...told.values()].join(", ")}${missed.size ? `; ${missed.size} missed` : ""}`;
  }

  /** The corner of each cell that a lane holds, with that lane. */
  #held({ holders }: Memory): [Position, number][] {
    return [...this.#grids].flatMap(([at, { cells, corner }]) =>
      (holders[at] ?? []).flatMap(([position, lane]): [Position, number][] => {
        const cell = cells.get(position);
        return cell ? [[[corner[0] + cell.column * this.#pitch, corner[1] + cell.row * this.#pitch], lane]] : [];
      }),
    );
  }

  /** Sets the grids out in rows, and gives the height that they take. */
  #arrange(pitch: number, width: number): number {
    let [x, y, bottom] = [16, 30, 30];
    for (const grid of this.#grids.values()) {
      const across = Math.max(grid.columns * pitch, grid.title.length * 7.3);
      if (grid.columns * pitch > width - 32 && pitch > 1) return Infinity;
      if (x > 16 && x + across > width - 16) [x, y] = [16, bottom + 34];
      grid.corner = [x, y];
      [x, bottom] = [Math.ceil(x + across + GAP), Math.max(bottom, y + grid.rows * pitch)];
    }
    return bottom;
  }
}
