// Draws a plane of the iteration space. Each layer is a few paths, so that a frame of a glide is cheap.

import { item, type Arrow, type Point, type Space } from "./data.ts";
import { arrow, mark, outline, type Stroke } from "./shapes.ts";
import { describe, identity, type Dot, type Plane } from "./slice.ts";
import { label, legend, line, path, resize, svg, type Key, type Position } from "./svg.ts";

const GLIDE_MILLISECONDS = 750;
const COLOURS = 7;
const WIDEST_PITCH = 84;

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

export class Lattice {
  readonly #frame = svg("g");
  readonly #content = svg("g");
  readonly root = svg("svg", { class: "drawing", role: "img" }, this.#frame, this.#content);
  #scene: Scene | undefined;
  /** The statements in view, whose order gives their shapes. */
  #statements: number[] = [];
  #positions = new Map<number, Position>();
  #pitch = 0;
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
    const distance = ({ index }: Dot): number => {
      const [x, y] = this.#at(index);
      return Math.hypot(x + box.left - event.clientX, y + box.top - event.clientY);
    };
    return this.#scene?.dots.find((dot) => distance(dot) < this.#radius + 3)?.point;
  }

  /** Draws the axes and the legend, and gives each dot its place. */
  #arrange(scene: Scene, width: number, height: number): [Dot, Position][] {
    const { plane, dots } = scene;
    const [[left, right], [bottom, top]] = [extent(dots.map((it) => it.column)), extent(dots.map((it) => it.row))];
    const [columns, rows] = [right - left + 1, top - bottom + 1];
    const [keys, keysHeight] = legend(this.#keys(scene), [12, 0], width - 24);
    const room = [width - 120, height - keysHeight - 76] as const;
    const pitch = Math.max(1, Math.min(room[0] / columns, room[1] / rows, WIDEST_PITCH));
    const rise = plane.up ? pitch : Math.min(room[1] / rows, Math.max(pitch, WIDEST_PITCH));
    const [x0, y0] = [(width - pitch * columns) / 2, 32 + (room[1] + rise * rows) / 2];
    const [x1, y1] = [x0 + pitch * columns, y0 - rise * rows];
    const [x, y] = [
      (column: number): number => x0 + (column - left + 0.5) * pitch,
      (row: number): number => y0 - (row - bottom + 0.5) * rise,
    ];

    const every =
      [1, 2, 4, 8, 16, 32, 64].find((count) => count * pitch >= 22) ?? 2 ** Math.ceil(Math.log2(40 / pitch));
    const ticks = (least: number, most: number): number[] =>
      Array.from(
        { length: Math.min(200, Math.floor(most / every) - Math.ceil(least / every) + 1) },
        (_, at) => (Math.ceil(least / every) + at) * every,
      );
    const [acrossTicks, upTicks] = [plane.across ? ticks(left, right) : [], plane.up ? ticks(bottom, top) : []];
    const grid = [
      ...acrossTicks.map((at) => line([x(at), y0], [x(at), y1])),
      ...upTicks.map((at) => line([x0, y(at)], [x1, y(at)])),
    ];
    const origin: Position = [x0 - 4, y0 + 4];
    const ends: Position[] = [[x1 + 16, y0 + 4], ...(plane.up ? [[x0 - 4, y1 - 14] as const] : [])];
    keys.setAttribute("transform", `translate(0 ${height - keysHeight - 4})`);
    this.#frame.replaceChildren(
      path("grid", grid.join("")),
      strokes(
        "axis",
        ends.map((end) => arrow(origin, end, -1, 0)),
      ),
      ...acrossTicks.map((at) => label("tick", [x(at), y0 + 16], at)),
      ...upTicks.map((at) => label("tick end", [x0 - 11, y(at)], at)),
      label("name end", [x1 + 16, y0 + 32], plane.across?.name ?? ""),
      label("name start", [x0 + 5, y1 - 14], plane.up?.name ?? ""),
      keys,
    );
    resize(this.root, width, height);

    // Statements that share a position stand along a diagonal within it.
    const places = grouped(dots, ({ column, row }) => `${column} ${row}`);
    const crowd = [...places.values()].some((place) => place.length > 1) ? this.#statements.length : 1;
    [this.#pitch, this.#radius] = [pitch, Math.max(1.2, Math.min(pitch * (crowd > 1 ? 0.3 / crowd : 0.13) + 1.2, 10))];
    return dots.map((dot) => {
      const shift = crowd > 1 ? ((this.#shape(dot.point) - (crowd - 1) / 2) * (pitch * 0.56)) / crowd : 0;
      return [dot, [x(dot.column) + shift, y(dot.row) + shift]];
    });
  }

  #keys({ space, arrows, colouring, plane }: Scene): Key[] {
    const tone = (shape: number): string => (colouring === "statement" ? `tone${shape % COLOURS}` : "");
    const keys: Key[] = this.#statements.map((statement, shape) => ({
      mark: path(`dots ${tone(shape)}`, mark(shape, [3, 0], 4.5)),
      text: item(space.statements, statement).text,
    }));
    const regions = { tile: "tile", group: "work-group", time: undefined, statement: undefined }[colouring];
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
    const witness = space.arrows[space.witness?.arrow ?? -1];
    if (witness && arrows.includes(witness)) {
      const [from, to] = [witness.from, witness.to].map((at) => describe(space, plane.frame, item(space.points, at)));
      keys.push({
        mark: path("halo", mark(0, [3, 0], 6)),
        text: `witness: ${space.witness?.element ?? ""} at (${from ?? ""}) and (${to ?? ""})`,
      });
    }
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
    const [regions, points]: [SVGElement[], SVGElement[]] = [[], []];
    for (const [number, some] of grouped(dots, ({ point }) => tone(point))) {
      const style = colouring === "time" ? "ramp" : `tone${number % COLOURS}`;
      if (colouring === "tile" || colouring === "group") {
        regions.push(
          path(
            `region ${style}`,
            outline(
              some.map(({ index }) => this.#at(index)),
              Math.max(r + 1.5, this.#pitch * 0.3),
            ),
          ),
        );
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
    const witness = space.arrows[space.witness?.arrow ?? -1];
    const shown = witness && arrows.includes(witness) ? witness : undefined;
    const isFaint = ({ to }: Arrow): boolean => time !== Infinity && item(space.points, to).time !== time;
    const layers = grouped(arrows, (it) => styleOf(it) + (it === shown ? " witness" : isFaint(it) ? " faint" : ""));
    this.#content.replaceChildren(
      ...regions,
      path("halo", (shown ? [shown.from, shown.to] : []).map((at) => mark(0, this.#at(at), r * 1.6 + 3)).join("")),
      path("trail", this.#trail(dots)),
      ...[...layers].map(([style, some]) =>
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
    const reach = Math.max(Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1]));
    const isAligned = [a[0] - b[0], a[1] - b[1], Math.abs(a[0] - b[0]) - Math.abs(a[1] - b[1])].some(
      (gap) => Math.abs(gap) < 1,
    );
    const passesPoints =
      isAligned && reach > 1.5 * this.#pitch && (this.#scene?.plane.up !== undefined || Math.abs(a[1] - b[1]) < 1);
    return arrow(a, b, this.#radius, passesPoints ? Math.min(reach * 0.14, this.#pitch * 0.9) : 0);
  }

  #shape(point: Point): number {
    return this.#statements.indexOf(point.statement);
  }

  #at(index: number): Position {
    return this.#positions.get(index) ?? [0, 0];
  }
}
