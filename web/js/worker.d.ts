// The module that wasm-bindgen makes of `web/src/worker/main.rs`.

export default function init(options: { module_or_path: Promise<ArrayBuffer> }): Promise<unknown>;
export function answer(name: string, job: unknown): Promise<unknown>;
