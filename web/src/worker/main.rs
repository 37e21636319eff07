//! The Web Worker, which alone holds the compiler. `web/js/worker-start.ts` starts it.

use wasm_bindgen::prelude::*;

fn main() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

#[wasm_bindgen]
pub async fn answer(name: String, job: JsValue) -> Result<JsValue, JsValue> {
    Ok(loopscope_web::jobs::answer(&name, job).await?)
}
