// Starts the compiler in a Web Worker and passes jobs to it. `web/src/page/lane.rs` is the other end.

import { unpack } from "./unpack.js";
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

const module = unpack(new URL("worker_bg.wasm.xz", import.meta.url));
init({ module_or_path: module }).then(() => { postMessage(["done"]); }, die);
