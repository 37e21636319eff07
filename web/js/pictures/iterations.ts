// The view of the iteration space: its controls, and the choices that last from step to step.

import { element } from "../dom.ts";
import { button, moreButton, Player, refill, saveButton, select, SizeFields, slider } from "./controls.ts";
import { item, type Arrow, type Frame, type Host, type Settings, type Space } from "./data.ts";
import { Lattice, type Colouring, type Scene } from "./lattice.ts";
import {
  along,
  arrowsAmong,
  axesOf,
  describe,
  dotsOf,
  isIn,
  mostTelling,
  planeOf,
  type Axis,
  type Pair,
  type Plane,
} from "./slice.ts";
import { unit } from "./svg.ts";

const FRAMES: [Frame, string][] = [
  ["whole", "before splitting"],
  ["now", "of this step"],
  ["first", "as written"],
];
/** The choice for Up that gives each statement a row. No loop has this name. */
const ROWS = "each statement";
/** With more statements than this, their points would hide one another in a plane of two loops. */
const CROWD = 6;
const ARROWS = {
  all: (): boolean => true,
  flow: ({ kind, is_broken }: Arrow): boolean => is_broken || kind === "flow",
  broken: ({ is_broken }: Arrow): boolean => is_broken,
  none: (): boolean => false,
};

export class IterationView {
  readonly #lattice = new Lattice();
  readonly #player = new Player((moment) => this.#seek(moment));
  readonly #choices = element("span", "choices");
  readonly #arrowChoice = element("span", "choices");
  readonly #sliders = element("span", "sliders");
  readonly #stage = element("div", "stage", this.#lattice.root);
  readonly #sizes: SizeFields;
  readonly #parts: HTMLElement[];
  #host: Host | undefined;
  #scene: Scene | undefined;
  /** The times at which some point in view runs, in order. */
  #times: number[] = [];

  #frame: Frame = "whole";
  /** The names of the axes in view. */
  #across: string | undefined;
  #up: string | undefined;
  #fixed = new Map<string, number>();
  #colouring: Colouring | undefined;
  #arrows: keyof typeof ARROWS = "all";
  #seeksWitness = false;

  constructor(private readonly settings: Settings) {
    this.#sizes = new SizeFields(settings, () => this.#host?.ask(settings));
    this.#player.root.append(this.#arrowChoice, saveButton(this.#lattice.root, "iteration space"));
    const options = [this.#sizes.root, this.#sliders, moreButton(), this.#choices];
    this.#parts = [element("div", "options", ...options), this.#stage, this.#player.root];
    new ResizeObserver(() => {
      this.#redraw(false);
    }).observe(this.#stage);
    this.#stage.addEventListener("mousemove", this.#hover.bind(this));
    this.#stage.addEventListener("mouseleave", () => this.#host?.point([]));
  }

  mount(parent: HTMLElement, host: Host): void {
    [this.#host, this.#scene] = [host, undefined];
    parent.replaceChildren(...this.#parts);
    host.ask(this.settings);
  }

  /** Turns to the witness's arrow, now or when a picture that has one arrives. */
  seekWitness(): void {
    this.#seeksWitness = true;
    if (this.#scene?.space.witness && this.#stage.isConnected) this.show(this.#scene.space);
  }

  show(space: Space): void {
    if (this.#seeksWitness && space.witness) this.#turnToWitness(space, space.witness);
    const frames = this.#frames(space);
    const frame = frames.find(([it]) => it === this.#frame)?.[0] ?? item(frames, 0)[0];
    const axes = axesOf(space, frame);
    const plane = this.#plane(space, frame, axes);
    const change =
      <T>(set: (value: T) => unknown) =>
      (value: T): void => {
        set(value);
        this.show(space);
      };
    const names = axes.map(({ name }): [string, string] => [name, name]);
    const colourings = this.#colourings(space);
    const colouring = colourings.find(([it]) => it === this.#colouring)?.[0] ?? item(colourings, 0)[0];
    const slide =
      (axis: Axis) =>
      (value: number): void => {
        this.#fixed.set(axis.name, value);
        plane.fixed.set(axis, value);
        this.#cut(space, plane, colouring);
      };
    const shown = [
      frames.length > 1 &&
        select(
          "Loops",
          frames,
          frame,
          change((it) => (this.#frame = it)),
        ),
      axes.length > 1 &&
        select(
          "Across",
          names,
          plane.across?.name ?? "",
          change((it) => ([this.#across, this.#up] = [it, it === this.#up ? this.#across : this.#up])),
        ),
      axes.length > 1 &&
        select(
          "Up",
          space.statements.length > 1 ? [...names, [ROWS, ROWS]] : names,
          plane.up?.name ?? ROWS,
          change((it) => ([this.#up, this.#across] = [it, it === this.#across ? this.#up : this.#across])),
        ),
      select(
        "Colour",
        colourings,
        colouring,
        change((it) => (this.#colouring = it)),
      ),
      space.witness && button("", this.seekWitness.bind(this), "Go to the witness"),
    ];
    refill(this.#choices, ...shown.filter((control) => control instanceof HTMLElement));
    const kinds = (["all", "flow", "broken", "none"] as const).map((it): [typeof it, string] => [it, it]);
    const arrows = select("Arrows", kinds, this.#arrows, change((it) => (this.#arrows = it)));
    refill(this.#arrowChoice, ...(space.arrows.length > 0 ? [arrows] : []));
    const movable = [...plane.fixed].filter(([axis]) => axis.least < axis.most);
    refill(this.#sliders, ...movable.map(([axis, value]) => slider(axis.name, axis.least, axis.most, value, slide(axis))));
    this.#sizes.show(space.sizes);
    this.#cut(space, plane, colouring);
  }

  /** The frames that differ in their loops. */
  #frames({ statements }: Space): [Frame, string][] {
    const loops = (frame: Frame): string =>
      statements
        .map((it) => (frame === "now" || it.is_work ? it.loops[frame]?.toSorted().join() : ""))
        .filter(Boolean)
        .join(" ");
    const isSplit = loops("whole") !== "" && loops("whole") !== loops("now");
    return FRAMES.filter(
      ([frame]) =>
        frame === "now" || (frame === "whole" ? isSplit : ![loops("whole"), loops("now")].includes(loops("first"))),
    );
  }

  #colourings({ points, statements }: Space): [Colouring, string][] {
    const work = points.filter((point) => item(statements, point.statement).is_work);
    const all: [Colouring, string][] = [
      ["group", "work-group"],
      ["tile", "tile"],
      ["time", "order"],
      ["statement", "statement"],
    ];
    return all.filter(([by]) => by === "time" || new Set(work.map((point) => point[by])).size > 1);
  }

  /** Axes keep their places while their loops last, so that an interchange changes the order and not the picture. */
  #plane(space: Space, frame: Frame, axes: Axis[]): Plane {
    const through = (pair: Pair): Plane => planeOf(space, frame, axes, pair, this.#fixed);
    const [up, across] = [this.#up, this.#across].map((name) => axes.find((axis) => axis.name === name));
    const spare = axes.filter((axis) => axis !== up && axis !== across);
    const isCrowded = space.statements.filter(({ is_work }) => is_work).length > CROWD;
    const hasRows = this.#up === ROWS || (!up && isCrowded);
    const pairs = (hasRows ? [undefined] : up ? [up] : spare).flatMap((first, at) =>
      (across ? [across] : spare.slice(up || hasRows ? 0 : at + 1)).map((second): Pair => [first, second]),
    );
    const plane = mostTelling(space, pairs, through) ?? through([undefined, axes[0]]);
    [this.#across, this.#up] = [plane.across?.name, hasRows ? ROWS : plane.up?.name];
    return plane;
  }

  #turnToWitness(space: Space, witness: NonNullable<Space["witness"]>): void {
    const arrow = space.arrows[witness.arrow ?? -1];
    const isAsked = witness.sizes.every(([name, size]) => this.settings.sizes[name] === size);
    this.#seeksWitness = !arrow && !isAsked;
    if (this.#seeksWitness) this.#sizes.set(witness.sizes);
    if (!arrow) return;
    const [from, to] = [item(space.points, arrow.from), item(space.points, arrow.to)];
    const apart = (frame: Frame): Axis[] =>
      axesOf(space, frame).filter((axis) => along(axis, frame, from) !== along(axis, frame, to));
    const frames = this.#frames(space)
      .map(([frame]) => frame)
      .filter((frame) => [from, to].every(({ statement }) => isIn(space, frame, statement)));
    this.#frame = frames.find((frame) => apart(frame).length <= 2) ?? item(frames, 0);
    const needed = apart(this.#frame)
      .map(({ name }) => name)
      .slice(0, 2);
    for (const name of needed.filter((it) => it !== this.#across && it !== this.#up)) {
      if (needed.includes(this.#up ?? "") || axesOf(space, this.#frame).length < 2) this.#across = name;
      else this.#up = name;
    }
    for (const axis of axesOf(space, this.#frame))
      this.#fixed.set(axis.name, along(axis, this.#frame, to) ?? along(axis, this.#frame, from) ?? axis.least);
    if (this.#arrows === "none") this.#arrows = "broken";
  }

  #cut(space: Space, plane: Plane, colouring: Colouring): void {
    const dots = dotsOf(space, plane);
    const arrows = arrowsAmong(space, dots).filter(ARROWS[this.#arrows]);
    const glides = this.#scene !== undefined;
    this.#scene = { space, plane, dots, arrows, colouring };
    this.#times = [...new Set(dots.map(({ point }) => point.time))].sort((a, b) => a - b);
    this.#redraw(glides);
    this.#player.reset(this.#times.length);
  }

  #redraw(glides: boolean): void {
    const { clientWidth, clientHeight } = this.#stage;
    const isGliding = glides || this.#lattice.root.matches(".gliding");
    if (this.#scene && clientWidth > 0) this.#lattice.draw(this.#scene, clientWidth / unit(), clientHeight / unit(), isGliding);
  }

  #seek(moment: number): string {
    if (!this.#scene) return "";
    const { space, dots, arrows } = this.#scene;
    const time = this.#times[moment];
    this.#lattice.seek(time);
    const running = dots.filter(({ point }) => point.time === time);
    if (running[0])
      return running.length > 1 ? `${running.length} iterations at once` : describe(space, "now", running[0].point);
    const broken = (among: Arrow[]): number => among.filter((arrow) => arrow.is_broken).length;
    const part = (shown: number, all: number): string => (shown < all ? `${shown} of ${all}` : `${all}`);
    const summary = [
      `${part(dots.length, space.points.length)} iterations`,
      `${part(arrows.length, space.arrows.length)} dependences`,
      broken(arrows) > 0 && `${broken(arrows)} broken${broken(arrows) < broken(space.arrows) ? " here" : ""}`,
      broken(arrows) === 0 && broken(space.arrows) > 0 && "others broken",
    ]
      .filter(Boolean)
      .join(", ");
    this.#lattice.root.ariaLabel = `Iteration space: ${summary}`;
    return summary;
  }

  #hover(event: MouseEvent): void {
    const [point, space] = [this.#lattice.find(event), this.#scene?.space];
    this.#stage.title = point && space ? describe(space, "now", point) : "";
    this.#host?.point(point && space ? [item(space.statements, point.statement).span] : []);
  }
}
