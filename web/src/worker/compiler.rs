//! The worker that turns a script into code, and does nothing else, so that the first code shows early.

use loopscope_core::Document;
use loopscope_web::jobs;
use wasm_bindgen::prelude::*;

fn main() {
    jobs::start(Document::lean());
}

#[wasm_bindgen]
pub async fn answer(name: String, job: Vec<u8>) -> Result<Vec<u8>, JsError> {
    jobs::answer::<false>(&name, job).await
}
