// Making and saving SVG. Text is only ever added as text.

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
  return svg("text", { class: style, x: x.toFixed(1), y: y.toFixed(1) }, String(text));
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

/** A small drawing and what it means. */
export interface Key {
  mark: SVGElement;
  text: string;
}

/** Keys in rows of at most `width`, and the height that they take. Marks are drawn around their origin. */
export function legend(keys: Key[], [left, top]: Position, width: number): [SVGGElement, number] {
  const group = svg("g", { class: "keys" });
  let [x, y] = [0, 10];
  for (const { mark, text } of keys) {
    const room = Math.max(8, Math.floor((width - 48) / 7));
    const shown = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    const length = 44 + shown.length * 7;
    if (x > 0 && x + length > width) [x, y] = [0, y + 20];
    group.append(
      svg("g", { transform: `translate(${pair([left + x + 12, top + y])})` }, mark, label("key", [17, 0], shown)),
    );
    x += length;
  }
  return [group, y + 12];
}

const PAINT = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-opacity",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "opacity",
];
const TYPE = ["font-family", "font-size", "font-weight", "text-anchor", "dominant-baseline", "paint-order"];

/** Saves a drawing as it looks now, in a file that needs no stylesheet. */
export function download(drawing: SVGSVGElement, name: string): void {
  const copy = drawing.cloneNode(true) as SVGSVGElement;
  const copies = copy.querySelectorAll("path, text");
  drawing.querySelectorAll("path, text").forEach((original, index) => {
    const style = getComputedStyle(original);
    for (const property of original.tagName === "text" ? [...PAINT, ...TYPE] : PAINT) {
      copies[index]?.setAttribute(property, style.getPropertyValue(property));
    }
  });
  copy.prepend(svg("rect", { width: "100%", height: "100%", fill: getComputedStyle(drawing).backgroundColor }));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  link.download = `${name}.svg`;
  link.click();
  // A browser may fetch the file only after it has asked where to put it.
  setTimeout(() => { URL.revokeObjectURL(link.href); }, 60_000);
}

export function resize(drawing: SVGSVGElement, width: number, height: number): void {
  drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  drawing.setAttribute("width", String(width));
  drawing.setAttribute("height", String(height));
}
