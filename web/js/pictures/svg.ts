// Making SVG. Text is only ever added as text.

export type Position = readonly [x: number, y: number];

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | number> = {},
  ...children: (Node | string)[]
): SVGElementTagNameMap[Tag] {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

export function label(style: string, [x, y]: Position, text: string | number): SVGTextElement {
  return svg("text", { class: style, x: x.toFixed(1), y: y.toFixed(1), dy: "0.35em" }, String(text));
}

export function path(style: string, d = ""): SVGPathElement {
  return svg("path", { class: style, d });
}

export function pair([x, y]: Position): string {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}

export function line(...positions: Position[]): string {
  return positions.length ? `M${positions.map(pair).join("L")}` : "";
}

export function cross([x, y]: Position, r: number): string {
  return line([x - r, y - r], [x + r, y + r]) + line([x - r, y + r], [x + r, y - r]);
}

const LETTER = 6.7;
const ROW = 17;
const KEY_INDENT = 29;

/** A small drawing and what it means. */
export interface Key {
  mark: SVGElement;
  text: string;
  /** Whether text that is too long goes on in the next row, and is not cut short. */
  wraps?: boolean;
}

/** Keys in rows of at most `width`, and the height that they take. Marks are drawn around their origin. */
export function legend(keys: Key[], [left, top]: Position, width: number): [SVGGElement, number] {
  const group = svg("g", { class: "keys" });
  const room = Math.max(8, Math.floor((width - KEY_INDENT) / LETTER));
  let [x, y] = [0, 10];
  for (const { mark, text, wraps } of keys) {
    const cut = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    const rows = wraps ? (text.match(new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S{${room}}`, "g")) ?? []) : [cut];
    const length = KEY_INDENT + 15 + cut.length * LETTER;
    if (x > 0 && x + length > width) [x, y] = [0, y + ROW];
    const labels = rows.map((row, at) => label("key", [17, at * ROW], row));
    group.append(svg("g", { transform: `translate(${pair([left + x + 12, top + y])})` }, mark, ...labels));
    [x, y] = [x + length, y + (rows.length - 1) * ROW];
  }
  return [group, y + 12];
}

/** The pixels in one unit of a drawing, which grows with the page's type. */
export function unit(): number {
  return parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
}

export function resize(drawing: SVGSVGElement, width: number, height: number): void {
  drawing.setAttribute("viewBox", `0 0 ${width.toFixed(1)} ${height.toFixed(1)}`);
  drawing.setAttribute("width", (width * unit()).toFixed());
  drawing.setAttribute("height", (height * unit()).toFixed());
}
