// The site's wasm files are packed with xz: a plain file server compresses nothing, and gzip leaves a third more.

import { XzReadableStream } from "xz-decompress";

/**
 * The whole unpacked module. It must not be compiled as a stream: in Firefox, leaving the page while a worker feeds
 * such a stream makes the next page wait for ever to compile anything.
 */
export async function unpack(address: string | URL): Promise<ArrayBuffer> {
  const { ok, status, body } = await fetch(address);
  if (!ok || !body) throw new Error(`its code could not be loaded (${status}); if the site was updated, reload the page`);
  return new Response(new XzReadableStream(body)).arrayBuffer();
}
