// The compiler counts UTF-8 bytes, and CodeMirror counts UTF-16 units.

/** A range of the script in UTF-8 bytes. An empty range at 0 is no place at all. */
export interface Span {
  start: number;
  end: number;
}

export interface Place {
  from: number;
  to: number;
}

const encoder = new TextEncoder();

export function placeOf(text: string, span: Span): Place {
  const units = (bytes: number): number => encoder.encodeInto(text, new Uint8Array(bytes)).read;
  return { from: units(span.start), to: units(span.end) };
}

export function spanOf(text: string, place: Place): Span {
  const bytes = (units: number): number => encoder.encode(text.slice(0, units)).length;
  return { start: bytes(place.from), end: bytes(place.to) };
}
