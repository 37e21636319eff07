//! The worker's WebGPU device.

use std::cell::RefCell;

use gpu::Gpu;
use js_sys::{Array, Function, Object, Promise, Proxy, Reflect};
use loopscope_core::Diagnostic;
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
    let open = (request_gpu().await.map_err(|error| error.message.clone())?, adapter_name().await);
    OPEN.set(Some(open.clone()));
    Ok(open)
}

/// wgpu asks for every limit that it has heard of, and a browser must refuse a name that it does not know. So
/// while wgpu asks, `requestDevice` first drops the limits that the adapter lacks.
async fn request_gpu() -> Result<Gpu, Diagnostic> {
    let prototype = property(&js_sys::global(), &["GPUAdapter", "prototype"]);
    let request = property(&prototype, &["requestDevice"]);
    let apply: Closure<dyn Fn(Function, JsValue, Array) -> Result<JsValue, JsValue>> =
        Closure::new(|request: Function, adapter: JsValue, arguments: Array| {
            let wanted: Object = property(&arguments, &["0", "requiredLimits"]).unchecked_into();
            for name in Object::keys(&wanted) {
                if Reflect::get(&property(&adapter, &["limits"]), &name)?.is_undefined() {
                    Reflect::delete_property(&wanted, &name)?;
                }
            }
            request.apply(&adapter, &arguments)
        });
    let handler = Object::new();
    let install = |request: &JsValue| drop(Reflect::set(&prototype, &"requestDevice".into(), request));
    if request.is_function() && Reflect::set(&handler, &"apply".into(), apply.as_ref()).is_ok() {
        install(&Proxy::new(&request, &handler));
    }
    let gpu = Gpu::request().await;
    install(&request);
    gpu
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
