//! The page's end of one Web Worker. `web/js/worker-start.ts` is the other.

use std::rc::Rc;

use futures::StreamExt;
use futures::channel::mpsc;
use futures::lock::Mutex;
use gloo_events::EventListener;
use js_sys::{Array, Reflect, Uint8Array, WebAssembly};
use leptos::prelude::window;
use loopscope_web::jobs::Lane;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, Response, Url, Worker, WorkerOptions, WorkerType};

const RELOAD: &str = "if the site was updated, reload the page";

#[wasm_bindgen]
extern "C" {
    /// The address of the page's own module, beside which lie the workers of the same build.
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static PAGE: String;
}

/// A running worker, which ends when this is dropped.
pub struct Process {
    worker: Worker,
    messages: mpsc::UnboundedReceiver<Result<Array, JsValue>>,
    bytes: f64,
    _listeners: [EventListener; 2],
}

impl Process {
    /// The worker loads its scripts while the page fetches its module.
    pub async fn start(lane: Lane) -> Result<Self, String> {
        let mut process = Self::new(lane).map_err(describe)?;
        process.exchange(&module(lane).await.map_err(describe)?).await?;
        Ok(process)
    }

    fn new(lane: Lane) -> Result<Self, JsValue> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        options.set_name(binary(lane));
        let worker = Worker::new_with_options(&beside_page("worker-start.js")?, &options)?;
        let (sender, messages) = mpsc::unbounded();
        let listen = |kind: &'static str, read: fn(&Event) -> Result<Array, JsValue>| {
            let sender = sender.clone();
            EventListener::new(&worker, kind, move |event| drop(sender.unbounded_send(read(event))))
        };
        let _listeners = [listen("message", read_message), listen("error", read_error)];
        Ok(Self { worker, messages, bytes: 0.0, _listeners })
    }

    /// The job's output, or why the worker died.
    pub async fn call(&mut self, name: &str, job: &[u8]) -> Result<Vec<u8>, String> {
        self.exchange(&Array::of2(&name.into(), &Uint8Array::from(job))).await
    }

    /// The size of the worker's memory at its last reply.
    pub fn bytes(&self) -> f64 {
        self.bytes
    }

    async fn exchange(&mut self, message: &JsValue) -> Result<Vec<u8>, String> {
        self.worker.post_message(message).map_err(describe)?;
        let reply = self.messages.next().await.ok_or("it gave no answer")?.map_err(describe)?;
        self.bytes = reply.get(2).as_f64().unwrap_or_default();
        Ok(reply.get(1).unchecked_into::<Uint8Array>().to_vec())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

fn binary(lane: Lane) -> &'static str {
    if lane.is_full() { "full" } else { "compiler" }
}

/// Each binary is compiled once, and its workers share the machine code. The page compiles it, since in Firefox
/// leaving a page whose worker is compiling a stream makes the next page wait for ever to compile anything.
async fn module(lane: Lane) -> Result<JsValue, JsValue> {
    thread_local!(static MODULES: [Rc<Mutex<Option<JsValue>>>; 2] = Default::default());
    let known = MODULES.with(|modules| modules[usize::from(lane.is_full())].clone());
    let mut known = known.lock().await;
    if let Some(module) = &*known {
        return Ok(module.clone());
    }
    let module = compile(&beside_page(&format!("{}_bg.wasm", binary(lane)))?).await?;
    if lane.is_full() {
        // The offline copy waits for this, so that its downloads take nothing from the page's own.
        window().dispatch_event(&Event::new("loopscope-loaded")?)?;
    }
    Ok(known.insert(module).clone())
}

/// A browser compiles a stream, and caches the machine code, only if the host gives the file's true type.
async fn compile(address: &str) -> Result<JsValue, JsValue> {
    let fetched = window().fetch_with_str(address);
    let response: Response = JsFuture::from(fetched.clone()).await?.unchecked_into();
    if !response.ok() {
        return Err(format!("its code could not be loaded ({}); {RELOAD}", response.status()).into());
    }
    let compiled = match response.headers().get("content-type")?.as_deref() {
        Some("application/wasm") => WebAssembly::compile_streaming(&fetched),
        _ => WebAssembly::compile(&JsFuture::from(response.array_buffer()?).await?),
    };
    JsFuture::from(compiled).await
}

fn beside_page(file: &str) -> Result<String, JsValue> {
    Ok(PAGE.with(|page| Url::new_with_base(file, page))?.href())
}

fn read_message(event: &Event) -> Result<Array, JsValue> {
    let data = Array::from(&Reflect::get(event, &"data".into())?);
    if data.get(0) == "done" { Ok(data) } else { Err(data.get(1)) }
}

/// The event has no message when the worker's script is what failed to load.
fn read_error(event: &Event) -> Result<Array, JsValue> {
    let message = Reflect::get(event, &"message".into())?.as_string();
    Err(message.unwrap_or_else(|| format!("it could not be loaded; {RELOAD}")).into())
}

fn describe(cause: JsValue) -> String {
    match cause.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => cause.as_string().unwrap_or_else(|| format!("{cause:?}")),
    }
}
