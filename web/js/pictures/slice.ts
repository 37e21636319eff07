// A plane through the iteration space: two loops as axes, and one value of each other loop.

import { item, type Frame, type Point, type Space } from "./data.ts";

/** A loop, or loops of different statements that stand at the same depth, as those to be fused do. */
export interface Axis {
  name: string;
  /** For each statement that runs in it, which of its coordinates this is. */
  depths: Map<number, number>;
  least: number;
  most: number;
}

export interface Plane {
  frame: Frame;
  across: Axis | undefined;
  /** With no loop, each statement has a row. */
  up: Axis | undefined;
  fixed: Map<Axis, number>;
}

export interface Dot {
  index: number;
  point: Point;
  column: number;
  row: number;
}

/** Copies and partial results exist only among the step's own loops. */
function isIn(space: Space, frame: Frame, statement: number): boolean {
  return frame === "now" || item(space.statements, statement).is_work;
}

/** The loops of a frame. Those of the deepest statement that does the script's work come first. */
export function axesOf(space: Space, frame: Frame): Axis[] {
  const nests = space.statements
    .map(({ loops, is_work }, statement) => ({ statement, is_work, loops: loops[frame] ?? [] }))
    .filter(({ statement }) => isIn(space, frame, statement))
    .sort((a, b) => Number(b.is_work) - Number(a.is_work) || b.loops.length - a.loops.length);
  const found: { names: string[]; depths: Map<number, number> }[] = [];
  for (const { statement, loops } of nests) {
    const isFree = ({ names, depths }: (typeof found)[number]): boolean =>
      !depths.has(statement) && !names.some((name) => loops.includes(name));
    loops.forEach((name, depth) => {
      let axis = found.find(({ names }) => names.includes(name));
      axis ??= found.find((other) => isFree(other) && [...other.depths.values()][0] === depth);
      if (!axis) found.push((axis = { names: [], depths: new Map() }));
      if (!axis.names.includes(name)) axis.names.push(name);
      axis.depths.set(statement, depth);
    });
  }
  const axes = found.map(({ names, depths }) => {
    const axis = { name: names.join(", "), depths, least: Infinity, most: -Infinity };
    for (const point of space.points) {
      const value = along(axis, frame, point);
      if (value !== undefined) [axis.least, axis.most] = [Math.min(axis.least, value), Math.max(axis.most, value)];
    }
    return axis;
  });
  return axes.filter(({ least, most }) => least <= most);
}

export function along(axis: Axis, frame: Frame, point: Point): number | undefined {
  const depth = axis.depths.get(point.statement);
  return depth === undefined ? undefined : point.at[frame]?.[depth];
}

/** The points in a plane. A statement outside a fixed loop is in the plane at each of its values. */
export function dotsOf(space: Space, { frame, across, up, fixed }: Plane): Dot[] {
  const rows = new Map<number, number>();
  const others = [...fixed];
  return space.points.flatMap((point, index) => {
    const isOff = others.some(([axis, value]) => (along(axis, frame, point) ?? value) !== value);
    const column = across ? along(across, frame, point) : 0;
    if (isOff || column === undefined || !isIn(space, frame, point.statement)) return [];
    if (!rows.has(point.statement)) rows.set(point.statement, -rows.size);
    const row = up ? along(up, frame, point) : rows.get(point.statement);
    return row === undefined ? [] : [{ index, point, column, row }];
  });
}

/** `i = 2, j = 0`, in the loops of a frame. */
export function describe(space: Space, frame: Frame, point: Point): string {
  const names = item(space.statements, point.statement).loops[frame] ?? [];
  return names.map((name, depth) => `${name} = ${point.at[frame]?.[depth] ?? "?"}`).join(", ");
}

/** What stays the same about a point from step to step. */
export function identity(space: Space, point: Point): string {
  return `${item(space.statements, point.statement).root} ${point.at.first.join()}`;
}
