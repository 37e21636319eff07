//! The devices of the machine whose `loopscope serve` gave this page. Each repeats every run.

use futures::future::{AbortHandle, abortable};
use gloo_net::http::{Request, RequestBuilder};
use leptos::prelude::*;
use loopscope_core::host::Checked;
use loopscope_web::jobs::Execute;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use crate::answer::Answered;
use crate::hall::page_address;
use crate::state::State;

const TOKEN: &str = "token";
const KEPT_TOKEN: &str = "loopscope.token";

#[derive(Clone, Copy, Default)]
pub struct Machine {
    pub devices: RwSignal<Vec<Device>>,
    /// One for each device so far. `None` before a run, and for one on the user's files, which the server does not take.
    pub cells: RwSignal<Option<Vec<Cell>>>,
    /// Why the server gave no answer.
    pub fault: RwSignal<Option<String>>,
}

#[derive(Clone, Deserialize)]
pub struct Device {
    pub backend: String,
    pub device: String,
    pub name: String,
}

#[derive(Clone, Deserialize)]
pub struct Cell {
    pub status: String,
    pub message: String,
    pub checked: Option<Checked>,
}

#[derive(Deserialize)]
struct Inventory {
    devices: Vec<Device>,
}

impl Machine {
    pub fn connect(state: State) -> Self {
        let machine = Self::default();
        let Some(token) = take_token() else { return machine };
        let token = StoredValue::new(format!("Bearer {token}"));
        spawn_local(async move {
            let request = Request::get("api/devices").header("Authorization", &token.get_value());
            match ask::<Inventory>(request, None).await {
                Ok(Inventory { mut devices }) => {
                    // The page has the interpreter and WebAssembly itself, and C has the most entries.
                    devices.retain(|device| !matches!(device.backend.as_str(), "interp" | "wasm"));
                    devices.sort_by_key(|device| device.backend == "c");
                    machine.devices.set(devices);
                }
                Err(why) => machine.fault.set(Some(why)),
            }
        });
        Effect::new(move |before: Option<Option<AbortHandle>>| {
            before.into_iter().flatten().for_each(|work| work.abort());
            let (devices, answered) = (machine.devices.get(), state.run.latest());
            let job = answered.as_deref().map(Answered::as_made).filter(|job| job.inputs.is_empty());
            machine.cells.set(job.is_some().then(Vec::new));
            let (work, handle) = abortable(machine.repeat(job?, devices, token.get_value()));
            spawn_local(async { work.await.unwrap_or(()) });
            Some(handle)
        });
        machine
    }

    async fn repeat(self, job: Execute, devices: Vec<Device>, token: String) {
        for Device { backend, device, .. } in devices {
            let body = json!({
                "script": job.subject.source,
                "step": job.subject.step + 1,
                "params": job.request.params,
                "seed": job.request.seed,
                "backend": backend,
                "device": device,
            });
            let cell = ask(Request::post("api/run").header("Authorization", &token), Some(body)).await;
            let cell =
                cell.unwrap_or_else(|message| Cell { status: "error".to_owned(), message, checked: None });
            self.cells.write().get_or_insert_default().push(cell);
        }
    }
}

/// The token leaves the address at once, so that no shared link holds it.
fn take_token() -> Option<String> {
    let storage = window().session_storage().ok().flatten();
    let query = web_sys::UrlSearchParams::new_with_str(&location().search().ok()?).ok()?;
    let Some(token) = query.get(TOKEN) else { return storage?.get_item(KEPT_TOKEN).ok()? };
    storage.map(|storage| storage.set_item(KEPT_TOKEN, &token));
    let address = page_address() + &location().hash().ok()?;
    window().history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(&address)).ok()?;
    Some(token)
}

async fn ask<T: DeserializeOwned>(request: RequestBuilder, body: Option<Value>) -> Result<T, String> {
    let unanswered = |_| "`loopscope serve` gave no answer; is it still running?".to_owned();
    let request = match body {
        Some(body) => request.json(&body),
        None => request.build(),
    };
    let response = request.map_err(unanswered)?.send().await.map_err(unanswered)?;
    if !response.ok() {
        let refusal: Value = response.json().await.map_err(unanswered)?;
        return Err(refusal["message"].as_str().unwrap_or_default().to_owned());
    }
    response.json().await.map_err(unanswered)
}
