// The site's wasm files are packed with xz: a plain file server compresses nothing, and gzip leaves a third more.

import { XzReadableStream } from "xz-decompress";

/** The response that a server would give for the unpacked module. */
export async function unpack(address: string | URL): Promise<Response> {
  const { ok, status, body } = await fetch(address);
  if (!ok || !body) throw new Error(`its code could not be loaded (${status}); if the site was updated, reload the page`);
  return new Response(new XzReadableStream(body), { headers: { "Content-Type": "application/wasm" } });
}
