// The view of the iteration space: its controls, and the choices that last from step to step.

import { element } from "../dom.ts";
import { button, Player, refill, saveButton, select, SizeFields, slider } from "./controls.ts";
import { item, type Arrow, type Frame, type Host, type Settings, type Space } from "./data.ts";
import { Lattice, type Colouring, type Scene } from "./lattice.ts";
import { along, axesOf, describe, dotsOf, type Axis, type Plane } from "./slice.ts";

const FRAMES: [Frame, string][] = [
  ["whole", "before splitting"],
  ["now", "of this step"],
  ["first", "as written"],
];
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
    this.#player.root.append(saveButton(this.#lattice.root, "iteration space"));
    this.#parts = [element("div", "options", this.#sizes.root, this.#choices), this.#stage, this.#player.root];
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
    const plane = this.#plane(frame, axes);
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
          names,
          plane.up?.name ?? "",
          change((it) => ([this.#up, this.#across] = [it, it === this.#across ? this.#up : this.#across])),
        ),
      select(
        "Colour",
        colourings,
        colouring,
        change((it) => (this.#colouring = it)),
      ),
      space.arrows.length > 0 &&
        select(
          "Arrows",
          (["all", "flow", "broken", "none"] as const).map((it) => [it, it]),
          this.#arrows,
          change((it) => (this.#arrows = it)),
        ),
      ...[...plane.fixed].map(
        ([axis, value]) => axis.least < axis.most && slider(axis.name, axis.least, axis.most, value, slide(axis)),
      ),
      space.witness && button("", this.seekWitness.bind(this), "Go to the witness"),
    ];
    refill(this.#choices, ...shown.filter((control) => control instanceof HTMLElement));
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
  #plane(frame: Frame, axes: Axis[]): Plane {
    const named = (name: string | undefined): Axis | undefined => axes.find((axis) => axis.name === name);
    let [across, up] = [named(this.#across), axes.length > 1 ? named(this.#up) : undefined];
    const spare = axes
      .filter((axis) => axis !== across && axis !== up)
      .sort((a, b) => Number(b.most > b.least) - Number(a.most > a.least));
    if (axes.length > 1) up ??= spare.shift();
    across ??= spare.shift();
    [this.#across, this.#up] = [across?.name, up?.name];
    const value = ({ name, least, most }: Axis): number =>
      Math.min(Math.max(this.#fixed.get(name) ?? least, least), most);
    return { frame, across, up, fixed: new Map(spare.map((axis) => [axis, value(axis)])) };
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
    const frames = this.#frames(space).map(([frame]) => frame);
    this.#frame = frames.find((frame) => apart(frame).length <= 2) ?? item(frames, 0);
    const needed = apart(this.#frame).map(({ name }) => name);
    for (const name of needed.filter((it) => it !== this.#across && it !== this.#up)) {
      if (needed.includes(this.#up ?? "") || axesOf(space, this.#frame).length < 2) this.#across = name;
      else this.#up = name;
    }
    for (const axis of axesOf(space, this.#frame))
      this.#fixed.set(axis.name, along(axis, this.#frame, to) ?? axis.least);
    if (this.#arrows === "none") this.#arrows = "broken";
  }

  #cut(space: Space, plane: Plane, colouring: Colouring): void {
    const dots = dotsOf(space, plane);
    const inView = new Set(dots.map(({ index }) => index));
    const arrows = space.arrows.filter((it) => inView.has(it.from) && inView.has(it.to) && ARROWS[this.#arrows](it));
    const glides = this.#scene !== undefined;
    this.#scene = { space, plane, dots, arrows, colouring };
    this.#times = [...new Set(dots.map(({ point }) => point.time))].sort((a, b) => a - b);
    this.#redraw(glides);
    this.#player.reset(this.#times.length);
  }

  #redraw(glides: boolean): void {
    const { clientWidth, clientHeight } = this.#stage;
    if (this.#scene && clientWidth > 0)
      this.#lattice.draw(this.#scene, clientWidth, clientHeight, glides || this.#lattice.root.matches(".gliding"));
  }

  #seek(moment: number): string {
    if (!this.#scene) return "";
    const { space, dots, arrows } = this.#scene;
    const time = this.#times[moment];
    this.#lattice.seek(time);
    const running = dots.filter(({ point }) => point.time === time);
    if (running[0])
      return running.length > 1 ? `${running.length} iterations at once` : describe(space, "now", running[0].point);
    const broken = space.arrows.filter((arrow) => arrow.is_broken).length;
    const part = (shown: number, all: number): string => (shown < all ? `${shown} of ${all}` : `${all}`);
    const summary = `${part(dots.length, space.points.length)} iterations, ${part(arrows.length, space.arrows.length)} dependences${broken ? `, ${broken} broken` : ""}`;
    this.#lattice.root.ariaLabel = `Iteration space: ${summary}`;
    return summary;
  }

  #hover(event: MouseEvent): void {
    const [point, space] = [this.#lattice.find(event), this.#scene?.space];
    this.#stage.title = point && space ? describe(space, "now", point) : "";
    this.#host?.point(point && space ? [item(space.statements, point.statement).span] : []);
  }
}
