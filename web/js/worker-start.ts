// Starts a binary of `web/src/worker/` in a Web Worker and passes jobs to it. `web/src/page/process.rs` is the other
// end. It names the worker after the binary, and its first message is the compiled module.

/** What wasm-bindgen makes of a binary. */
interface Binary {
  default: (options: { module_or_path: WebAssembly.Module }) => Promise<{ memory: WebAssembly.Memory }>;
  answer: (name: string, job: Uint8Array) => Promise<Uint8Array>;
}

function die(cause: unknown): void {
  postMessage(["died", cause instanceof Error ? cause.message : String(cause)]);
}

// A trap inside a Rust future rejects no promise of ours, so it is caught here.
addEventListener("error", (event) => { die(event.error ?? event.message); });
addEventListener("unhandledrejection", (event) => { die(event.reason); });

const compiled = new Promise<WebAssembly.Module>((done) => {
  addEventListener("message", (event: MessageEvent<WebAssembly.Module>) => { done(event.data); }, { once: true });
});

async function start(): Promise<void> {
  const binary = (await import(new URL(`${self.name}.js`, import.meta.url).href)) as Binary;
  const { memory } = await binary.default({ module_or_path: await compiled });
  const reply = (output: Uint8Array): void => {
    postMessage(["done", output, memory.buffer.byteLength], { transfer: [output.buffer] });
  };
  addEventListener("message", (event: MessageEvent<[string, Uint8Array]>) => {
    binary.answer(...event.data).then(reply, die);
  });
  reply(new Uint8Array());
}

start().catch(die);
