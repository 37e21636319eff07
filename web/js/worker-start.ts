// Starts the compiler in a Web Worker and passes jobs to it. `web/src/page/lane.rs` is the other end.

import init, { answer } from "./worker.js";

function die(cause: unknown): void {
  postMessage(["died", cause instanceof Error ? cause.message : String(cause)]);
}

// A trap inside a Rust future rejects no promise of ours, so it is caught here.
addEventListener("error", (event) => { die(event.error ?? event.message); });
addEventListener("unhandledrejection", (event) => { die(event.reason); });

addEventListener("message", (event: MessageEvent<[string, unknown]>) => {
  answer(...event.data).then((output) => { postMessage(["done", output]); }, die);
});

/**
 * The whole module. It must not be compiled as a stream: in Firefox, leaving the page while a worker feeds such a
 * stream makes the next page wait for ever to compile anything.
 */
async function download(): Promise<ArrayBuffer> {
  const response = await fetch(new URL("worker_bg.wasm", import.meta.url));
  if (response.ok) return response.arrayBuffer();
  throw new Error(`its code could not be loaded (${response.status}); if the site was updated, reload the page`);
}

init({ module_or_path: download() }).then(() => { postMessage(["done"]); }, die);
