//! The worker that checks, draws and runs. The page fetches it once the first code has arrived.

use loopscope_core::Document;
use loopscope_web::jobs;
use wasm_bindgen::prelude::*;

fn main() {
    jobs::start(Document::default());
}

#[wasm_bindgen]
pub async fn answer(name: String, job: Vec<u8>) -> Result<Vec<u8>, JsError> {
    jobs::answer::<true>(&name, job).await
}
