//! The worker's WebGPU device.

use std::cell::RefCell;

use js_sys::{Promise, Reflect};
use loopscope_core::device::Gpu;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "gpu"], js_name = requestAdapter)]
    fn request_adapter(options: &JsValue) -> Promise;
}

thread_local!(static OPEN: RefCell<Option<(Gpu, String)>> = const { RefCell::new(None) });

/// The device and its name, or why there is none. A lost device is replaced.
pub async fn open() -> Result<(Gpu, String), String> {
    if let Some(open) = OPEN.with_borrow(|open| open.clone().filter(|(gpu, _)| !gpu.is_lost())) {
        return Ok(open);
    }
    if property(&js_sys::global(), &["isSecureContext"]).is_falsy() {
        return Err("WebGPU needs a page served over HTTPS or from localhost".into());
    }
    if property(&js_sys::global(), &["navigator", "gpu"]).is_falsy() {
        return Err("this browser has no WebGPU".into());
    }
    let open = (Gpu::request().await.map_err(|error| error.message.clone())?, adapter_name().await);
    OPEN.set(Some(open.clone()));
    Ok(open)
}

/// In a browser wgpu does not pass the vendor on, so the same adapter is asked for again.
async fn adapter_name() -> String {
    let options = js_sys::JSON::parse(r#"{"powerPreference": "high-performance"}"#).unwrap_or_default();
    let adapter = JsFuture::from(request_adapter(&options)).await.unwrap_or_default();
    let parts = ["vendor", "architecture"].map(|key| property(&adapter, &["info", key]).as_string());
    let parts: Vec<String> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { "WebGPU".into() } else { format!("WebGPU, {}", parts.join(" ")) }
}

fn property(object: &JsValue, path: &[&str]) -> JsValue {
    path.iter().fold(object.clone(), |object, &key| Reflect::get(&object, &key.into()).unwrap_or_default())
}
