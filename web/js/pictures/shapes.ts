// Outlines for points, arrows and tiles, as SVG path data.

import { item } from "./data.ts";
import { cross, line, pair, path, type Key, type Position } from "./svg.ts";

/** The corners of each statement's mark after the first, which is a circle, in radii. */
const CORNERS: Position[][] = [
  [
    [-0.9, -0.9],
    [0.9, -0.9],
    [0.9, 0.9],
    [-0.9, 0.9],
  ],
  [
    [0, -1.2],
    [1.15, 0.85],
    [-1.15, 0.85],
  ],
  [
    [0, -1.25],
    [1.25, 0],
    [0, 1.25],
    [-1.25, 0],
  ],
  [
    [0, 1.2],
    [1.15, -0.85],
    [-1.15, -0.85],
  ],
  [
    [-1.25, -0.5],
    [1.25, -0.5],
    [1.25, 0.5],
    [-1.25, 0.5],
  ],
];

export const SHAPES = CORNERS.length + 1;

export function mark(shape: number, [x, y]: Position, r: number): string {
  const corners = CORNERS[(shape % SHAPES) - 1];
  if (corners) return `${line(...corners.map(([dx, dy]): Position => [x + dx * r, y + dy * r]))}z`;
  // A radius that is too short for an arc is scaled up until it fits, which makes an exact half circle.
  return `M${pair([x - r, y])}a1 1 0 1 0 ${(2 * r).toFixed(1)} 0a1 1 0 1 0 ${(-2 * r).toFixed(1)} 0z`;
}

/** The key that says that a picture shows only a part of what there is. */
export function partKey(text: string): Key {
  return { mark: path("part", "M-4 -2v-4h4M6 -6h4v4M10 2v4h-4M0 6h-4v-4"), text, wraps: true };
}

function toward([x, y]: Position, [toX, toY]: Position, distance: number, aside = 0): Position {
  const length = Math.hypot(toX - x, toY - y) || 1;
  const [dx, dy] = [(toX - x) / length, (toY - y) / length];
  return [x + dx * distance + dy * aside, y + dy * distance - dx * aside];
}

export interface Stroke {
  shaft: string;
  head: string;
  /** A cross on the middle of the shaft. */
  cut: string;
}

/** An arrow between marks of radius `r`. It bends by `bend` pixels, to pass the marks between them. */
export function arrow(from: Position, to: Position, r: number, bend: number): Stroke {
  const half = Math.hypot(to[0] - from[0], to[1] - from[1]) / 2;
  const control = toward(from, to, half, 2 * bend);
  const size = Math.min(Math.max(r * 1.15, 4), 9);
  const [start, tip] = [toward(from, control, r + 1), toward(to, control, r + 1.5)];
  const back = toward(to, control, r + 1.5 + size);
  return {
    shaft: `M${pair(start)}Q${pair(control)} ${pair(back)}`,
    head: `${line(tip, toward(back, tip, -0.5, size * 0.42), toward(back, tip, -0.5, -size * 0.42))}z`,
    cut: cross(toward(from, to, half - size / 2, bend), size * 0.4),
  };
}

/** The convex outline `margin` away from some positions. */
export function outline(positions: Position[], margin: number): string {
  const sorted = positions.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  const chain = (ordered: Position[]): Position[] => {
    const kept: Position[] = [];
    for (const [x, y] of ordered) {
      while (kept.length > 1) {
        const [[ax, ay], [bx, by]] = [item(kept, kept.length - 2), item(kept, kept.length - 1)];
        if ((bx - ax) * (y - ay) - (by - ay) * (x - ax) > 0.5) break;
        kept.pop();
      }
      kept.push([x, y]);
    }
    return kept.slice(0, -1);
  };
  const corners = [...chain(sorted), ...chain(sorted.toReversed())];
  if (new Set(corners.map(pair)).size < 2) return mark(0, item(sorted, 0), margin);
  const shore = (at: number): Position =>
    toward(item(corners, at % corners.length), item(corners, (at + 1) % corners.length), 0, margin);
  const sides = corners.map((corner, at) => {
    const end = toward(item(corners, (at + 1) % corners.length), corner, 0, -margin);
    return `L${pair(end)}A${pair([margin, margin])} 0 0 1 ${pair(shore(at + 1))}`;
  });
  return `M${pair(shore(0))}${sides.join("")}z`;
}
