// A plane through the iteration space: two loops as axes, and one value of each other loop.

import { item, type Arrow, type Frame, type Point, type Space } from "./data.ts";

/** A loop, or loops of different statements that stand side by side, as those to be fused do. */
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
  /** Without one, each statement has a row. */
  up: Axis | undefined;
  fixed: Map<Axis, number>;
}

export type Pair = [up: Axis | undefined, across: Axis | undefined];

export interface Dot {
  index: number;
  point: Point;
  column: number;
  row: number;
}

/** Copies and partial results exist only among the step's own loops. */
export function isIn(space: Space, frame: Frame, statement: number): boolean {
  return frame === "now" || item(space.statements, statement).is_work;
}

/** The loops of a frame. Those of the deepest statement that does the script's work come first. */
export function axesOf(space: Space, frame: Frame): Axis[] {
  const nests = space.statements
    .map(({ loops, is_work }, statement) => ({ statement, is_work, loops: loops[frame] ?? [] }))
    .filter(({ statement }) => isIn(space, frame, statement))
    .sort((a, b) => Number(b.is_work) - Number(a.is_work) || b.loops.length - a.loops.length);
  const found: { names: string[]; depths: Map<number, number> }[] = [];
  for (const { statement, is_work, loops } of nests) {
    const isFree = ({ names, depths }: (typeof found)[number]): boolean =>
      !depths.has(statement) && !names.some((name) => loops.includes(name));
    loops.forEach((name, depth) => {
      let axis = found.find(({ names }) => names.includes(name));
      axis ??= found.find((other) => isFree(other) && [...other.depths.values()][0] === depth);
      if (is_work) axis ??= found.find(isFree);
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

export function witnessOf(space: Space): Arrow | undefined {
  return space.arrows[space.witness?.arrow ?? -1];
}

/** Where the points of each statement lie along an axis. One outside its loop stands just before it, or just after. */
function placer(space: Space, frame: Frame, axis: Axis): (point: Point) => number {
  const earlier = new Set<number>();
  for (const { statement } of space.points) {
    if (axis.depths.has(statement)) break;
    earlier.add(statement);
  }
  return (point) => along(axis, frame, point) ?? (earlier.has(point.statement) ? axis.least - 1 : axis.most + 1);
}

/**
 * The points in a plane. A statement outside a fixed loop is in the plane at each of its values, and one that is
 * outside both axes is left out. A witness that ends in the plane is drawn whole, wherever it starts.
 */
export function dotsOf(space: Space, { frame, across, up, fixed }: Plane): Dot[] {
  const rows = new Map<number, number>();
  const ownRow = ({ statement }: Point): number => {
    if (!rows.has(statement)) rows.set(statement, -rows.size);
    return rows.get(statement) ?? 0;
  };
  const [column, row] = [across ? placer(space, frame, across) : (): number => 0, up ? placer(space, frame, up) : ownRow];
  const others = [...fixed];
  const isOff = (point: Point): boolean => others.some(([axis, value]) => (along(axis, frame, point) ?? value) !== value);
  const isOutside = ({ statement }: Point): boolean =>
    up !== undefined && !up.depths.has(statement) && !across?.depths.has(statement);

  const witness = witnessOf(space);
  const [from, to] = [space.points[witness?.from ?? -1], space.points[witness?.to ?? -1]];
  const isApart = from && to && (from.statement !== to.statement || column(from) !== column(to) || (up && row(from) !== row(to)));
  const ends = isApart && !isOff(to) ? [from, to] : [];
  return space.points.flatMap((point, index) =>
    isIn(space, frame, point.statement) && point.at[frame] && (ends.includes(point) || !(isOff(point) || isOutside(point)))
      ? [{ index, point, column: column(point), row: row(point) }]
      : [],
  );
}

/** The arrows that join these dots. */
export function arrowsAmong(space: Space, dots: Dot[]): Arrow[] {
  const inView = new Set(dots.map(({ index }) => index));
  return space.arrows.filter(({ from, to }) => inView.has(from) && inView.has(to));
}

/** The plane along two axes. Each other loop has its `chosen` value, or else that of a point worth seeing. */
export function planeOf(
  space: Space,
  frame: Frame,
  axes: Axis[],
  [up, across]: Pair,
  chosen: Map<string, number>,
): Plane {
  const hasAxes = ({ statement }: Point): boolean => [up, across].every((axis) => axis?.depths.has(statement) ?? true);
  const ends = ({ to }: Arrow): boolean => hasAxes(item(space.points, to));
  const arrow = witnessOf(space) ?? space.arrows.find((it) => it.is_broken && ends(it)) ?? space.arrows.find(ends);
  const point = space.points[arrow?.to ?? -1] ?? space.points.find(hasAxes);
  const value = (axis: Axis): number => {
    const wanted = chosen.get(axis.name) ?? (point && along(axis, frame, point)) ?? axis.least;
    return Math.min(Math.max(wanted, axis.least), axis.most);
  };
  const others = axes.filter((axis) => axis !== up && axis !== across);
  return { frame, across, up, fixed: new Map(others.map((axis) => [axis, value(axis)])) };
}

/** The most pairs of axes that are compared, of which the first are those of the deepest statement. */
const MAX_PAIRS = 10;

/** The first of some planes that tells most: the witness, then broken arrows, any arrows, tiles and points. */
export function mostTelling(space: Space, pairs: Pair[], plane: (pair: Pair) => Plane): Plane | undefined {
  const witness = witnessOf(space);
  const merit = (candidate: Plane): number[] => {
    const dots = dotsOf(space, candidate);
    const arrows = arrowsAmong(space, dots);
    const regions = new Set(dots.map(({ point }) => `${point.group} ${point.tile}`));
    const isFlat = [candidate.up, candidate.across].some((axis) => axis && axis.least === axis.most);
    const shows = [arrows.some((it) => it === witness), arrows.some((it) => it.is_broken), !isFlat, arrows.length > 0];
    return [...shows.map(Number), Math.min(regions.size, 4), Math.min(dots.length, 64)];
  };
  const rated = pairs.slice(0, MAX_PAIRS).map(plane).map((candidate) => ({ candidate, merits: merit(candidate) }));
  rated.sort((a, b) => b.merits.map((value, at) => value - item(a.merits, at)).find(Boolean) ?? 0);
  return rated[0]?.candidate;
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
