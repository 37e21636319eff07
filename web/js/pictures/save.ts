// Saving a drawing as a file that needs no stylesheet, in the SVG 1.1 that every converter reads.

import { svg } from "./svg.ts";

const COLOURS = ["fill", "stroke"];
const PAINT = [
  "fill-opacity",
  "stroke-width",
  "stroke-opacity",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "opacity",
];
const TYPE = ["font-family", "font-size", "font-weight", "text-anchor"];

/** A browser keeps a mixed colour in the space that it was mixed in. Painting with it gives its sRGB. */
function inRgb(colour: string): string {
  if (colour === "none" || colour.startsWith("rgb(")) return colour;
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  if (!canvas) return colour;
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  return `rgb(${canvas.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")})`;
}

/** Saves a drawing as it looks now. */
export function download(drawing: SVGSVGElement, name: string): void {
  const copy = drawing.cloneNode(true) as SVGSVGElement;
  const copies = copy.querySelectorAll("path, text");
  drawing.querySelectorAll("path, text").forEach((original, index) => {
    const style = getComputedStyle(original);
    for (const property of [...COLOURS, ...PAINT, ...(original.tagName === "text" ? TYPE : [])]) {
      const value = style.getPropertyValue(property);
      copies[index]?.setAttribute(property, COLOURS.includes(property) ? inRgb(value) : value);
    }
  });
  for (const styled of copy.querySelectorAll("[style]")) styled.removeAttribute("style");
  copy.prepend(svg("rect", { width: "100%", height: "100%", fill: inRgb(getComputedStyle(drawing).backgroundColor) }));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  link.download = `${name}.svg`;
  link.click();
  // A browser may fetch the file only after it has asked where to put it.
  setTimeout(() => { URL.revokeObjectURL(link.href); }, 60_000);
}
