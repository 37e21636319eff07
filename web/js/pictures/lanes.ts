// Colours cells by the lane of a warp that holds them. The hue repeats every four lanes, and deepens each time.

import { label, pair, path, type Key, type Position } from "./svg.ts";

const HUES = 4;
/** The least side of a cell that has room for a number, and the most numbers that are drawn. */
const LEGIBLE = 12;
const MOST_NUMBERS = 4096;

function shaded(lane: number, corners: Position[], size: number): SVGPathElement {
  const boxes = corners.map((corner) => `M${pair(corner)}h${size}v${size}h${-size}z`);
  const shape = path(`held tone${1 + (lane % HUES)}`, boxes.join(""));
  shape.setAttribute("fill-opacity", (0.15 + 0.08 * Math.floor(lane / HUES)).toFixed(2));
  return shape;
}

export function laneKeys(): Key[] {
  return [0, 1, 2, 3, 31].map((lane) => ({ mark: shaded(lane, [[-2, -5]], 10), text: `lane ${lane}` }));
}

export function drawLanes(cells: [corner: Position, lane: number][], pitch: number): SVGElement[] {
  const shapes = [...new Set(cells.map(([, lane]) => lane))].map((lane) =>
    shaded(
      lane,
      cells.filter(([, own]) => own === lane).map(([corner]) => corner),
      pitch,
    ),
  );
  const numbers = (pitch >= LEGIBLE && cells.length <= MOST_NUMBERS ? cells : []).map(([[x, y], lane]) => {
    const text = label("lane", [x + pitch / 2, y + pitch / 2], lane);
    text.style.fontSize = `${Math.min(11, pitch * 0.65)}px`;
    return text;
  });
  return [...shapes, ...numbers];
}
