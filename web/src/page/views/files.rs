//! What goes into a run and comes out of it: input files, downloads and the bug report.

use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use loopscope_core::{Diagnostic, Span, Target};
use loopscope_web::jobs::{Download, File, Product};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, HtmlAnchorElement, HtmlInputElement, Url};

use crate::bug_report::bug_report;
use crate::lane;
use crate::problems::problem;
use crate::state::State;
use crate::widgets::{CopyButton, Icon, button, icon_button};

const MAX_INPUT_MIB: f64 = 256.0;
/// How long a browser has to start saving a file.
const SAVING_MS: u32 = 60_000;

type Fault = RwSignal<Option<Diagnostic>>;

pub fn files(state: State) -> AnyView {
    let fault = Fault::default();
    let after_a_run = move || {
        let report = Signal::derive(move || state.run.latest().map(|it| bug_report(&it)).unwrap_or_default());
        state
            .run
            .latest()
            .map(|_| view! { {downloads(state, fault)} <CopyButton text=report name="Copy bug report" /> })
    };
    view! {
        <div class="files">{inputs(state, fault)} <span class="grow"></span> {after_a_run}</div>
        {move || fault.read().as_ref().map(|error| view! { <div class="problems">{problem(error)}</div> })}
    }
    .into_any()
}

fn inputs(state: State, fault: Fault) -> AnyView {
    let pick = move |event| {
        let field = event_target::<HtmlInputElement>(&event);
        let picked: Vec<_> = (0..).map_while(|index| field.files()?.get(index)).collect();
        // Picking a file again is then a change too.
        field.set_value("");
        fault.set(None);
        spawn_local(async move {
            for file in picked {
                match read(&file).await {
                    Ok(read) => state.inputs.update(|inputs| {
                        inputs.retain(|old| old.name != read.name);
                        inputs.push(read);
                    }),
                    Err(why) => {
                        drop(fault.try_set(Some(failed(format!("cannot read `{}`: {why}", file.name())))))
                    }
                }
            }
        });
    };
    let chip = move |(index, file): (usize, &File)| {
        let remove =
            icon_button(Icon::CROSS, "Remove this input", move || drop(state.inputs.write().remove(index)));
        view! { <span class="chip"><code>{file.name.clone()}</code> {remove}</span> }
    };
    view! {
        <label class="button small quiet" title="Arguments by name in an .npz file, or one argument in NAME.npy">
            {Icon::EXPORT.view()} "Inputs from a file"
            <input class="visually-hidden" type="file" multiple accept=".npy,.npz" on:change=pick />
        </label>
        {move || state.inputs.read().iter().enumerate().map(chip).collect_view()}
    }
    .into_any()
}

async fn read(file: &web_sys::File) -> Result<File, String> {
    if file.size() > MAX_INPUT_MIB * 1024.0 * 1024.0 {
        return Err(format!("the page takes files of up to {MAX_INPUT_MIB} MiB"));
    }
    let buffer = JsFuture::from(file.array_buffer()).await.map_err(|_| "the browser refused")?;
    Ok(File { name: file.name(), bytes: Uint8Array::new(&buffer).to_vec() })
}

/// A program is for the target in view, and WGSL has none.
fn downloads(state: State, fault: Fault) -> AnyView {
    let download = move |label: &str, product: Product| {
        button("small quiet", Some(Icon::DOWNLOAD), label, move || {
            let Some(answered) = state.run.latest() else { return };
            spawn_local(async move {
                let file = lane::ask(&Download(answered.job.clone(), product)).await;
                let saved = file
                    .and_then(|file| save(&file).map_err(|_| failed("the browser would not save the file")));
                fault.try_set(saved.err());
            });
        })
    };
    let program = move || match state.target.get() {
        Target::C => download("C program", Product::Program(Target::C)),
        Target::Cuda => download("CUDA program", Product::Program(Target::Cuda)),
        _ => download("OpenCL program", Product::Program(Target::OpenCl)),
    };
    (download("Outputs", Product::Outputs), program).into_any()
}

fn save(file: &File) -> Result<(), JsValue> {
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&file.bytes[..])))?;
    let address = Url::create_object_url_with_blob(&blob)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&address);
    anchor.set_download(&file.name);
    anchor.click();
    gloo_timers::callback::Timeout::new(SAVING_MS, move || drop(Url::revoke_object_url(&address))).forget();
    Ok(())
}

fn failed(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::default(), message)
}
