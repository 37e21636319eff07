// The view of memory: the arrays under the scrubber, each access's cost, and the steps compared.

import { element } from "../dom.ts";
import { moreButton, Player, refill, saveButton, select, SizeFields } from "./controls.ts";
import { inBytes, type CacheShape, type Figures, type Host, type Memory, type Settings, type Totals } from "./data.ts";
import { Grids } from "./grids.ts";
import { drawRoofline, machineFields, type Machine } from "./roofline.ts";
import { svg, unit } from "./svg.ts";
import { accessTable, figures, heading, stepTable } from "./tables.ts";

const TRAFFIC = {
  "all global accesses": ({ bytes }: Figures): number => bytes[2],
  "past the cache": ({ filled }: Figures): number => filled,
};
type Traffic = keyof typeof TRAFFIC;

function powersOfTwo(least: number, most: number): number[] {
  return least > most ? [] : [least, ...powersOfTwo(2 * least, most)];
}

export class MemoryView {
  readonly #grids = new Grids();
  readonly #player = new Player((moment) => this.#grids.seek(moment));
  readonly #stage = element("div", "arrays", this.#grids.root);
  readonly #cache = element("span", "choices");
  readonly #accesses = figures("Figures of the accesses");
  readonly #steps = figures("Figures of the steps");
  readonly #model = element("div", "options");
  readonly #roofline = svg("svg", { class: "drawing", role: "img" });
  readonly #rooflinePart = element(
    "div",
    "",
    heading("Roofline", "simulated", "a bound for a machine of your choice, not a timing"),
    this.#model,
    this.#roofline,
  );
  readonly #sizes: SizeFields;
  readonly #parts: HTMLElement[];
  readonly #machine: Machine = { peak: 1000, bandwidth: 100 };
  #traffic: Traffic | undefined;
  #host: Host | undefined;
  #memory: Memory | undefined;
  #totals: Totals | undefined;
  #step = 0;

  constructor(private readonly settings: Settings) {
    this.#sizes = new SizeFields(settings, () => this.#host?.ask(settings));
    this.#player.root.append(saveButton(this.#grids.root, "arrays"));
    const below = [
      heading("Accesses", "simulated", "an LRU cache; warps of 32, sectors of 32 bytes, 32 banks"),
      this.#accesses,
      heading("Steps", "simulated", "floating-point operations, and bytes read and written"),
      this.#steps,
      this.#rooflinePart,
    ];
    this.#parts = [
      element("div", "options", this.#sizes.root, moreButton(), this.#cache),
      element("div", "", this.#stage, this.#player.root, ...below),
    ];
    // Drawing changes the stage's height, which must not happen while sizes are being observed.
    new ResizeObserver(() => requestAnimationFrame(this.#redraw.bind(this))).observe(this.#stage);
  }

  mount(parent: HTMLElement, host: Host): void {
    [this.#host, this.#memory, this.#totals] = [host, undefined, undefined];
    parent.replaceChildren(...this.#parts);
    host.ask(this.settings);
  }

  show(memory: Memory, step: number): void {
    if (!this.#host) return;
    const isOtherStep = step !== this.#step;
    [this.#memory, this.#step] = [memory, step];
    this.#sizes.show(memory.figures.sizes);
    this.#grids.showsLanes &&= memory.has_warps;
    this.#offerCache(memory.cache);
    this.#accesses.replaceChildren(accessTable(memory, this.#host));
    this.#player.reset(memory.moments.length);
    this.#redraw();
    this.#compare();
    this.#steps.classList.toggle("stale", !isOtherStep);
  }

  compare(totals: Totals): void {
    this.#totals = totals;
    this.#steps.classList.remove("stale");
    this.#compare();
  }

  #offerCache(cache: CacheShape): void {
    const choice = (
      name: string,
      key: keyof CacheShape,
      values: number[],
      text: (value: number) => string,
    ): HTMLElement =>
      select(
        name,
        values.map((value) => [value, text(value)]),
        cache[key],
        (value) => {
          this.settings.cache[key] = value;
          this.#host?.ask(this.settings);
        },
      );
    const views: [boolean, string][] = [
      [false, "use"],
      [true, "lanes"],
    ];
    const cells = select("Cells", views, this.#grids.showsLanes, (value) => {
      this.#grids.showsLanes = value;
      this.#redraw();
    });
    refill(
      this.#cache,
      ...(this.#memory?.has_warps ? [cells] : []),
      choice("Cache", "bytes", powersOfTwo(128, 65536), inBytes),
      choice("Line", "line", powersOfTwo(4, 128), inBytes),
      choice("Ways", "ways", powersOfTwo(1, Math.min(256, cache.bytes / cache.line)), String),
    );
  }

  /** A kernel for a GPU reuses data in local memory, and one for a CPU in the cache. */
  #chosenTraffic(): Traffic {
    const stages = this.#totals?.[1].some(([, outcome]) => "Ok" in outcome && outcome.Ok.bytes[1] > 0);
    return this.#traffic ?? (stages ? "all global accesses" : "past the cache");
  }

  #compare(): void {
    if (this.#totals && this.#host)
      this.#steps.replaceChildren(stepTable(this.#totals, this.#step, TRAFFIC[this.#chosenTraffic()], this.#host));
    else this.#steps.replaceChildren(element("p", "empty", "Working…"));
    const traffic = select(
      "Bytes",
      (Object.keys(TRAFFIC) as Traffic[]).map((it) => [it, it]),
      this.#chosenTraffic(),
      (value) => {
        this.#traffic = value;
        this.#compare();
      },
    );
    const limits = machineFields(this.#machine, this.#drawRoofline.bind(this));
    refill(this.#model, ...limits, traffic, saveButton(this.#roofline, "roofline"));
    this.#drawRoofline();
  }

  #redraw(): void {
    if (!this.#memory || this.#stage.clientWidth === 0) return;
    // An upright screen has more height to give.
    const tallest = Math.max(200 * unit(), innerHeight * 0.35, (innerHeight - innerWidth) * 0.8);
    this.#grids.draw(this.#memory, this.#stage.clientWidth / unit(), tallest / unit());
    this.#player.show();
    this.#drawRoofline();
  }

  /** A kernel that only copies has no place on it, and nor has a part of a run. */
  #drawRoofline(): void {
    const traffic = TRAFFIC[this.#chosenTraffic()];
    const steps = (this.#totals?.[1] ?? []).map(([step, it]) => ({
      step,
      intensity: "Ok" in it && it.Ok.part.length === 0 ? it.Ok.operations / traffic(it.Ok) : 0,
    }));
    const placed = steps.filter(({ intensity }) => intensity > 0 && intensity < Infinity);
    this.#rooflinePart.hidden = placed.length === 0;
    drawRoofline(this.#roofline, Math.max(240, this.#stage.clientWidth / unit()), this.#machine, placed, this.#step);
  }
}
