// The controls that the pictures share.

import { element } from "../dom.ts";
import type { Settings, Sizes } from "./data.ts";
import { download } from "./save.ts";
import { svg } from "./svg.ts";

const PLAY = "M5 3.5v9L12.5 8z";
const PAUSE = "M5.5 3.5v9M10.5 3.5v9";
const SLIDERS = "M2 4.5h12M2 11.5h12M6 2.5v4M10.5 9.5v4";
const SAVE = "M8 2.5V10M5 7.2l3 2.8 3-2.8M3 10.5v3h10v-3";

function icon(d: string): SVGElement {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d }));
}

export function button(style: string, action: () => void, ...content: (Node | string)[]): HTMLElement {
  const made = element("button", `button small ${style}`, ...content);
  made.addEventListener("click", action);
  return made;
}

export function saveButton(drawing: SVGSVGElement, name: string): HTMLElement {
  const made = button("quiet", download.bind(null, drawing, name), icon(SAVE), "SVG");
  made.ariaLabel = made.title = `Save the ${name} as SVG`;
  return made;
}

/** Shows and hides the `.choices` of its picture, which a small screen has no room for. */
export function moreButton(): HTMLElement {
  const toggle = (): void => {
    made.ariaExpanded = String(made.ariaExpanded !== "true");
  };
  const made = button("quiet more", toggle, icon(SLIDERS), "Options");
  made.ariaExpanded = "false";
  return made;
}

export function select<T>(name: string, options: [T, string][], chosen: T, choose: (value: T) => void): HTMLElement {
  const list = document.createElement("select");
  list.append(...options.map(([value, text]) => new Option(text, text, false, value === chosen)));
  list.ariaLabel = name;
  list.addEventListener("change", () => {
    const option = options[list.selectedIndex];
    if (option) choose(option[0]);
  });
  return element("label", "field", name, list);
}

function input(type: string, name: string, least: number, most: number, value: number): HTMLInputElement {
  const made = document.createElement("input");
  return Object.assign(made, { type, ariaLabel: name, min: least, max: most, value });
}

export function slider(
  name: string,
  least: number,
  most: number,
  value: number,
  slide: (value: number) => void,
): HTMLElement {
  const range = input("range", name, least, most, value);
  const shown = element("b", "mono", String(value));
  range.addEventListener("input", () => {
    shown.textContent = range.value;
    slide(range.valueAsNumber);
  });
  return element("label", "field", element("code", "", name), range, shown);
}

/** A field for a positive number. Anything else is marked invalid and passed over. */
export function numberField(name: string, step: string, value: number, change: (value: number) => void): HTMLElement {
  const field = input("number", name, step === "any" ? 0.01 : 1, 1_000_000, value);
  Object.assign(field, { step, required: true });
  field.addEventListener("input", () => {
    if (field.validity.valid) change(field.valueAsNumber);
  });
  return element("label", "field", name, field);
}

/** Replaces controls, and keeps the focus on the one of the same name. */
export function refill(parent: HTMLElement, ...children: Node[]): void {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.ariaLabel : null;
  parent.replaceChildren(...children);
  if (focused)
    [...parent.querySelectorAll<HTMLElement>("[aria-label]")].find((it) => it.ariaLabel === focused)?.focus();
}

/** The fields for a picture's sizes. They stay when a picture is refused, so that the sizes can be put right. */
export class SizeFields {
  readonly root = element("span", "sizes");
  readonly #reset = button("quiet", this.set.bind(this, []), "Reset sizes");
  #names = "";

  constructor(
    private readonly settings: Settings,
    private readonly ask: () => void,
  ) {}

  set(sizes: Sizes): void {
    this.settings.sizes = Object.fromEntries(sizes);
    this.#changed();
  }

  show(sizes: Sizes): void {
    const names = sizes.map(([name]) => name).join();
    if (names !== this.#names) {
      const field = ([name, size]: Sizes[number]): HTMLElement =>
        numberField(name, "1", size, (value) => {
          this.set([...Object.entries(this.settings.sizes), [name, value]]);
        });
      this.root.replaceChildren(...sizes.map(field));
      this.#names = names;
    }
    // The assumptions may have moved a size. A field that is being typed in keeps its text until it is left.
    this.root.querySelectorAll("input").forEach((field, index) => {
      field.onblur = (): void => void (field.value = String(sizes[index]?.[1]));
      if (field !== document.activeElement) field.value = String(sizes[index]?.[1]);
    });
    this.#offerReset();
  }

  #changed(): void {
    this.#offerReset();
    this.ask();
  }

  #offerReset(): void {
    if (Object.keys(this.settings.sizes).length === 0) this.#reset.remove();
    else if (!this.#reset.parentNode) this.root.append(this.#reset);
  }
}

/** Play, pause and scrub through `length` moments. Position 0 is before the first, and shows the whole. */
export class Player {
  readonly #button = button("primary play", this.#toggle.bind(this), icon(PLAY));
  readonly #range = input("range", "Order of execution", 0, 0, 0);
  readonly #count = element("span", "count mono muted");
  readonly #status = element("div", "status mono");
  readonly root = element("div", "player", this.#button, this.#range, this.#count, this.#status);
  #frame: number | undefined;

  /** `seek` draws a moment, counted from 0, or the whole at -1. It says what happens then. */
  constructor(private readonly seek: (moment: number) => string) {
    this.#pause();
    this.#range.addEventListener("input", () => {
      this.#pause();
      this.show();
    });
  }

  reset(length: number): void {
    this.#pause();
    Object.assign(this.#range, { max: length, value: 0 });
    this.show();
  }

  show(): void {
    const { value, max, valueAsNumber } = this.#range;
    this.#count.textContent = `${value} / ${max}`;
    this.#status.textContent = this.#status.title = this.#range.ariaValueText = this.seek(valueAsNumber - 1);
  }

  #toggle(): void {
    if (this.#frame !== undefined) {
      this.#pause();
      return;
    }
    const [length, began] = [Number(this.#range.max), performance.now()];
    const first = this.#range.valueAsNumber % Math.max(1, length);
    const perSecond = Math.min(Math.max(length / 14, 2), 90);
    const advance = (now: number): void => {
      const position = Math.min(length, first + 1 + Math.floor((Math.max(0, now - began) / 1000) * perSecond));
      if (position !== this.#range.valueAsNumber) {
        this.#range.valueAsNumber = position;
        this.show();
      }
      if (position < length && this.root.isConnected) this.#frame = requestAnimationFrame(advance);
      else this.#pause();
    };
    this.#frame = requestAnimationFrame(advance);
    this.#dress("Pause", PAUSE);
  }

  #pause(): void {
    if (this.#frame !== undefined) cancelAnimationFrame(this.#frame);
    this.#frame = undefined;
    this.#dress("Play", PLAY);
  }

  #dress(name: string, shape: string): void {
    this.#button.ariaLabel = this.#button.title = name;
    this.#button.replaceChildren(icon(shape));
  }
}
