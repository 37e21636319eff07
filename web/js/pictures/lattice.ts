// Draws a plane of the iteration space. Each layer is a few paths, so that a frame of a glide is cheap.

import { item, ranges, type Arrow, type Point, type Space, type Statement } from "./data.ts";
import { arrow, mark, outline, partKey, SHAPES, type Stroke } from "./shapes.ts";
import { describe, identity, witnessOf, type Axis, type Dot, type Plane } from "./slice.ts";
import { label, legend, line, path, resize, svg, unit, type Key, type Position } from "./svg.ts";

const GLIDE_MILLISECONDS = 750;
const COLOURS = 7;
const WIDEST_PITCH = 84;
/** Rows that are closer than this are stretched sideways, up to `MOST_STRETCH` times, to make room for arrows. */
const ROOMY_PITCH = 34;
const MOST_STRETCH = 2.4;

export type Colouring = "tile" | "group" | "statement" | "time";

export interface Scene {
  space: Space;
  plane: Plane;
  dots: Dot[];
  arrows: Arrow[];
  colouring: Colouring;
}

function grouped<T, K>(items: T[], key: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const each of items) (groups.get(key(each)) ?? groups.set(key(each), []).get(key(each)))?.push(each);
  return groups;
}

function extent(values: number[]): [number, number] {
  return values.length ? [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))] : [0, 0];
}

function strokes(style: string, all: Stroke[]): SVGGElement {
  const layer = (part: keyof Stroke): SVGPathElement => path(part, all.map((stroke) => stroke[part]).join(""));
  return svg(
    "g",
    { class: `arrows ${style}` },
    layer("shaft"),
    layer("head"),
    ...(style.includes("broken") ? [layer("cut")] : []),
  );
}

function styleOf({ kind, is_broken }: Arrow): string {
  return is_broken ? "broken" : kind;
}

/** The name of the variable that a point writes. */
function target(space: Space, { statement }: Point): string {
  return /^\w{0,14}/.exec(item(space.statements, statement).text)?.[0] ?? "";
}

/** Whether some work-group runs several tiles, and these are more than single points. */
function hasTilesInGroups(dots: Dot[]): boolean {
  const count = (key: (point: Point) => unknown): number => new Set(dots.map(({ point }) => key(point))).size;
  const tiles = count(({ group, tile }) => `${group} ${tile}`);
  return tiles > count(({ group }) => group) && 2 * tiles < dots.length;
}

/** Broken arrows lie over sound ones, and the witness over all. */
function weight(style: string): number {
  return Number(style.includes("broken")) + Number(style.includes("witness"));
}

export class Lattice {
  readonly #frame = svg("g");
  readonly #content = svg("g");
  readonly root = svg("svg", { class: "drawing", role: "img" }, this.#frame, this.#content);
  #scene: Scene | undefined;
  /** The statements in view, whose order gives their shapes. */
  #statements: number[] = [];
  #positions = new Map<number, Position>();
  /** The distance between columns, and between rows. */
  #pitch: Position = [0, 0];
  #radius = 0;
  #time: number | undefined;
  #glide = 0;

  draw(scene: Scene, width: number, height: number, glides: boolean): void {
    const old = this.#scene;
    const before = new Map(
      old?.dots.map(({ index, point }) => [identity(old.space, point), this.#positions.get(index)]),
    );
    this.#scene = scene;
    this.#statements = [...new Set(scene.dots.map(({ point }) => point.statement))];
    const moves = this.#arrange(scene, width, height).map(([{ index, point }, to]) => {
      return { index, to, from: before.get(identity(scene.space, point)) ?? to };
    });
    const moving = moves.some(({ from, to }) => from[0] !== to[0] || from[1] !== to[1]);
    const [began, animated] = [performance.now(), glides && moving && !matchMedia("(prefers-reduced-motion)").matches];
    const advance = (): void => {
      const part = animated ? Math.min(1, (performance.now() - began) / GLIDE_MILLISECONDS) : 1;
      const eased = part * part * (3 - 2 * part);
      const between = (from: number, to: number): number => from * (1 - eased) + to * eased;
      this.#positions = new Map(
        moves.map(({ index, from, to }) => [index, [between(from[0], to[0]), between(from[1], to[1])]]),
      );
      this.#paint(scene);
      this.root.classList.toggle("gliding", part < 1);
      if (part < 1) this.#glide = requestAnimationFrame(advance);
    };
    cancelAnimationFrame(this.#glide);
    advance();
  }

  /** Shows the points that have run by `time`, or else all of them. */
  seek(time: number | undefined): void {
    this.#time = time;
    if (this.#scene) this.#paint(this.#scene);
  }

  /** The point under the pointer. */
  find(event: MouseEvent): Point | undefined {
    const box = this.root.getBoundingClientRect();
    const pointer = [(event.clientX - box.left) / unit(), (event.clientY - box.top) / unit()] as const;
    const distance = ({ index }: Dot): number => {
      const [x, y] = this.#at(index);
      return Math.hypot(x - pointer[0], y - pointer[1]);
    };
    return this.#scene?.dots.find((dot) => distance(dot) < this.#radius + 3)?.point;
  }

  /** Draws the axes and the legend, and gives each dot its place. */
  #arrange(scene: Scene, width: number, height: number): [Dot, Position][] {
    const { plane, dots } = scene;
    const [[left, right], [bottom, top]] = [extent(dots.map((it) => it.column)), extent(dots.map((it) => it.row))];
    const [columns, rows] = [right - left + 1, top - bottom + 1];
    const [keys, keysHeight] = legend(this.#keys(scene), [12, 0], width - 24);
    const places = grouped(dots, ({ column, row }) => `${column} ${row}`);
    const crowd = plane.up && [...places.values()].some((place) => place.length > 1) ? this.#statements.length : 1;
    const rowNames = new Map(plane.up || rows < 2 ? [] : dots.map(({ row, point }) => [row, target(scene.space, point)]));
    const indent = 7 * Math.max(0, ...[...rowNames.values()].map((name) => name.length - 4));
    const room = [width - 72 - indent, height - keysHeight - 58] as const;
    const widest = Math.max(1, Math.min(room[0] / columns, WIDEST_PITCH));
    const tallest = Math.max(1, Math.min(room[1] / rows, WIDEST_PITCH));
    const stretched = (own: number, other: number): number =>
      plane.up ? Math.min(own, Math.max(other, Math.min(other * MOST_STRETCH, ROOMY_PITCH * crowd))) : own;
    const [pitch, rise] = [stretched(widest, tallest), stretched(tallest, widest)];
    const [x0, y0] = [10 + (width + indent - pitch * columns) / 2, 26 + (room[1] + rise * rows) / 2];
    const [x1, y1] = [x0 + pitch * columns, y0 - rise * rows];
    const [x, y] = [
      (column: number): number => x0 + (column - left + 0.5) * pitch,
      (row: number): number => y0 - (row - bottom + 0.5) * rise,
    ];

    // A statement outside a loop stands beyond that loop's ticks.
    const ticks = (axis: Axis | undefined, low: number, high: number, apart: number, needed: number): number[] => {
      if (!axis) return [];
      const [least, most] = [Math.max(low, axis.least), Math.min(high, axis.most)];
      const every = 2 ** Math.max(0, Math.ceil(Math.log2(needed / apart)));
      const first = Math.ceil(least / every);
      return Array.from({ length: Math.min(200, Math.floor(most / every) - first + 1) }, (_, at) => (first + at) * every);
    };
    const acrossTicks = ticks(plane.across, left, right, pitch, 12 + 7 * String(right).length);
    const upTicks = ticks(plane.up, bottom, top, rise, 20);
    const grid = [
      ...acrossTicks.map((at) => line([x(at), y0], [x(at), y1])),
      ...upTicks.map((at) => line([x0, y(at)], [x1, y(at)])),
    ];
    const origin: Position = [x0 - 4, y0 + 4];
    const ends: Position[] = [[x1 + 16, y0 + 4], ...(plane.up ? [[x0 - 4, y1 - 16] as const] : [])];
    const name = plane.across?.name ?? "";
    const nameStart = Math.min(x1 + 10, width - 6 - 9.1 * name.length);
    keys.setAttribute("transform", `translate(0 ${height - keysHeight - 4})`);
    this.#frame.replaceChildren(
      path("grid", grid.join("")),
      strokes(
        "axis",
        ends.map((end) => arrow(origin, end, -1, 0)),
      ),
      ...acrossTicks.filter((at) => x(at) < nameStart - 10).map((at) => label("tick", [x(at), y0 + 16], at)),
      ...upTicks.map((at) => label("tick end", [x0 - 11, y(at)], at)),
      ...[...rowNames].map(([row, text]) => label("tick end", [x0 - 11, y(row)], text)),
      label("name start", [nameStart, y0 + 18], name),
      label("name start", [x0 + 5, y1 - 13], plane.up?.name ?? ""),
      keys,
    );
    resize(this.root, width, height);

    // Statements that share a position stand along a diagonal within it.
    const closest = Math.min(pitch, rise);
    this.#pitch = [pitch, rise];
    this.#radius = Math.max(1.2, Math.min(closest * (crowd > 1 ? 0.3 / crowd : 0.13) + 1.2, 10));
    return dots.map((dot) => {
      const shift = crowd > 1 ? ((this.#shape(dot.point) - (crowd - 1) / 2) * 0.56) / crowd : 0;
      return [dot, [x(dot.column + shift), y(dot.row) + shift * closest]];
    });
  }

  #keys({ space, dots, arrows, colouring, plane }: Scene): Key[] {
    const tone = (shape: number): string => (colouring === "statement" ? `tone${shape % COLOURS}` : "");
    const text = ({ text, whole_text }: Statement): string => (plane.frame === "whole" ? (whole_text ?? text) : text);
    // Where the shapes repeat, the names of the rows tell the statements apart.
    const keyed = plane.up || this.#statements.length <= SHAPES ? this.#statements : [];
    const keys: Key[] = keyed.map((statement, shape) => ({
      mark: path(`dots ${tone(shape)}`, mark(shape, [3, 0], 4.5)),
      text: text(item(space.statements, statement)),
    }));
    const group = hasTilesInGroups(dots) ? "tile of a work-group" : "work-group";
    const regions = { tile: "tile", group, time: undefined, statement: undefined }[colouring];
    if (regions)
      keys.push({
        mark: path(
          "region tone0",
          outline(
            [
              [-4, 0],
              [5, 0],
            ],
            6,
          ),
        ),
        text: regions,
      });
    if (colouring === "time") {
      const ramp = [0, 1, 2].map((at) =>
        svg("path", { class: "dots ramp", style: `--part: ${at * 50}%`, d: mark(0, [at * 8 - 7, 0], 3.5) }),
      );
      keys.push({ mark: svg("g", {}, ...ramp), text: "early to late" });
    }
    for (const [style, all] of grouped(arrows, styleOf)) {
      keys.push({
        mark: strokes(style, [arrow([-19, 0], [19, 0], 6, 0)]),
        text: style === "broken" ? `${all.length} broken` : style,
      });
    }
    const witness = witnessOf(space);
    if (witness && arrows.includes(witness)) {
      const end = (at: number, lead: string): Key => {
        const point = item(space.points, at);
        const shape = path(`dots ${tone(this.#shape(point))}`, mark(this.#shape(point), [3, 0], 3.5));
        const where = describe(space, plane.frame, point);
        const halo = svg("g", {}, path("halo", mark(0, [3, 0], 7)), shape);
        return { mark: halo, text: `${lead} at (${where})`, wraps: true };
      };
      keys.push(end(witness.from, `witness: ${space.witness?.element ?? ""}`), end(witness.to, "and"));
    }
    if (space.cuts.length > 0) keys.push(partKey(`a window on a larger space: ${ranges(space.cuts)}`));
    return keys;
  }

  #paint(scene: Scene): void {
    const { space, dots, arrows, colouring } = scene;
    const [time, r] = [this.#time ?? Infinity, this.#radius];
    const [first, last] = extent(dots.map(({ point }) => point.time));
    const classes = new Map<number, number>();
    const tone = (point: Point): number => {
      if (colouring === "time") return Math.round((12 * (point.time - first)) / Math.max(1, last - first));
      if (colouring === "statement") return this.#shape(point);
      return classes.get(point[colouring]) ?? classes.set(point[colouring], classes.size).size - 1;
    };
    const marks = (some: Dot[], radius: number): string =>
      some.map(({ index, point }) => mark(this.#shape(point), this.#at(index), radius)).join("");
    const isTiled = colouring === "group" && hasTilesInGroups(dots);
    const [regions, points]: [SVGElement[], SVGElement[]] = [[], []];
    for (const [number, some] of grouped(dots, ({ point }) => tone(point))) {
      const style = colouring === "time" ? "ramp" : `tone${number % COLOURS}`;
      if (colouring === "tile" || colouring === "group") {
        const tiles = [...grouped(some, ({ point }) => (isTiled ? point.tile : 0)).values()];
        const margin = Math.max(r + 1.5, Math.min(...this.#pitch) * 0.34);
        const outlines = tiles.map((tile) => outline(tile.map(({ index }) => this.#at(index)), margin));
        regions.push(path(`region ${style}`, outlines.join("")));
      }
      const [done, waiting] = [
        some.filter(({ point }) => point.time <= time),
        some.filter(({ point }) => point.time > time),
      ];
      points.push(
        svg(
          "g",
          { class: style, style: `--part: ${(number * 100) / 12}%` },
          path("dots", marks(done, r)),
          path("dots waiting", marks(waiting, r * 0.8)),
        ),
      );
    }
    const witness = witnessOf(space);
    const shown = witness && arrows.includes(witness) ? witness : undefined;
    const isFaint = ({ to }: Arrow): boolean => time !== Infinity && item(space.points, to).time !== time;
    const layers = grouped(arrows, (it) => styleOf(it) + (it === shown ? " witness" : isFaint(it) ? " faint" : ""));
    this.#content.replaceChildren(
      ...regions,
      path("halo", (shown ? [shown.from, shown.to] : []).map((at) => mark(0, this.#at(at), r * 1.6 + 3)).join("")),
      path("trail", this.#trail(dots)),
      ...[...layers].sort(([a], [b]) => weight(a) - weight(b)).map(([style, some]) =>
        strokes(
          style,
          some.map((it) => this.#stroke(it)),
        ),
      ),
      ...points,
      path(
        "running",
        marks(
          dots.filter(({ point }) => point.time === time),
          r + Math.min(4, r),
        ),
      ),
    );
  }

  /** The way through the latest points, if they ran one at a time. */
  #trail(dots: Dot[]): string {
    const past = dots
      .filter(({ point }) => point.time <= (this.#time ?? -1))
      .sort((a, b) => a.point.time - b.point.time)
      .slice(-24);
    return new Set(past.map(({ point }) => point.time)).size === past.length
      ? line(...past.map(({ index }) => this.#at(index)))
      : "";
  }

  #stroke({ from, to }: Arrow): Stroke {
    const [a, b] = [this.#at(from), this.#at(to)];
    const [columns, rows] = [Math.abs(a[0] - b[0]) / this.#pitch[0], Math.abs(a[1] - b[1]) / this.#pitch[1]];
    const isAligned = [columns, rows, columns - rows].some((gap) => Math.abs(gap) < 0.05);
    const passesPoints = isAligned && Math.max(columns, rows) > 1.5 && (this.#scene?.plane.up !== undefined || rows < 0.05);
    const bend = Math.min(Math.hypot(a[0] - b[0], a[1] - b[1]) * 0.14, Math.min(...this.#pitch) * 0.9);
    return arrow(a, b, this.#radius, passesPoints ? bend : 0);
  }

  #shape(point: Point): number {
    return this.#statements.indexOf(point.statement);
  }

  #at(index: number): Position {
    return this.#positions.get(index) ?? [0, 0];
  }
}
