//! What goes into a run and comes out of it: input files, downloads and the bug report.

use std::time::Duration;

use js_sys::Uint8Array;
use leptos::prelude::*;
use loopscope_core::host::{Outcome, Standing};
use loopscope_core::{Diagnostic, Span, Target};
use loopscope_web::jobs::{Download, File, Product};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlInputElement;

use crate::answer::Answer;
use crate::bug_report::bug_report;
use crate::problems::problem;
use crate::session::files::save;
use crate::state::State;
use crate::widgets::{CopyButton, Icon, button, icon_button};

const MAX_INPUT_MIB: f64 = 256.0;

type Fault = RwSignal<Option<Diagnostic>>;

/// `changed` is what has made the run out of date.
pub fn files(state: State, changed: Memo<Option<&'static str>>) -> AnyView {
    let fault = Fault::default();
    let after_a_run = move || {
        let report = move || state.run.latest().map(|it| bug_report(state, &it)).unwrap_or_default();
        state.run.latest().filter(|_| changed.get().is_none()).map(|_| {
            view! { {downloads(state, fault)} <CopyButton text=Signal::derive(report) name="Copy bug report" /> }
        })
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

/// A program is for the target in view, and WGSL has none. Making a file stops when its run is no longer in view.
fn downloads(state: State, fault: Fault) -> AnyView {
    let making = Answer::<Download>::new();
    Effect::new(move || {
        let Some(made) = making.latest() else { return };
        let refused = |_| failed("the browser would not save the file");
        fault.set(
            made.result
                .clone()
                .and_then(|file| {
                    save(&untrack(|| marked(state, &file.name, made.job.1)), &file.bytes).map_err(refused)
                })
                .err()
                .or_else(|| {
                    matches!(made.job.1, Product::Program(_)).then(|| untrack(|| other_device(state)))?
                }),
        );
    });
    let download = move |label: &str, product: Product| {
        button("small quiet", Some(Icon::DOWNLOAD), label, move || {
            fault.set(None);
            state.run.latest().inspect(|answered| making.ask(Download(answered.job.clone(), product)));
        })
    };
    let buttons = move || {
        let program = match state.target.get() {
            Target::C => download("C program", Product::Program(Target::C)),
            Target::Cuda => download("CUDA program", Product::Program(Target::Cuda)),
            _ => download("OpenCL program", Product::Program(Target::OpenCl)),
        };
        (download("Outputs", Product::Outputs), program).into_any()
    };
    let is_making = Memo::new(move |_| making.is_pending());
    (move || if is_making.get() { waiting(move || making.clear()) } else { buttons() }).into_any()
}

/// Outputs that did not plainly match say so in their name: `mismatch-outputs.npz`.
fn marked(state: State, name: &str, product: Product) -> String {
    match state.run.output().map(|report| report.checked.standing()).filter(|_| product == Product::Outputs) {
        None | Some(Standing::Match) => name.to_owned(),
        Some(Standing::Lucky) => format!("match-by-luck-{name}"),
        Some(standing) => format!("{}-{name}", standing.to_string().to_lowercase()),
    }
}

fn waiting(stop: impl Fn() + 'static) -> AnyView {
    let seconds = RwSignal::new(0);
    let clock = set_interval_with_handle(move || *seconds.write() += 1, Duration::from_secs(1));
    on_cleanup(move || clock.iter().for_each(|clock| clock.clear()));
    view! {
        <progress aria-label="Making the file"></progress>
        <span class="muted">"Making the file, " {seconds} " s so far"</span>
        {button("small", Some(Icon::STOP), "Stop", stop)}
    }
    .into_any()
}

/// Why the program may pass, where the fault is in neither the script nor the code that the program holds.
fn other_device(state: State) -> Option<Diagnostic> {
    let report = state.run.output()?;
    let is_devices =
        report.checked.comparison.outcome == Outcome::Mismatch && report.checked.faults.is_empty();
    let message = format!(
        "the program may pass. The kernel has no known fault, and the program holds other code than ran on {}",
        report.adapter.name
    );
    is_devices.then(|| failed(message).hint("the bug report's link repeats this very run").softened())
}

fn failed(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::default(), message)
}
