//! The part of the state that a document or a link holds.

use leptos::prelude::*;
use loopscope_core::Target;
use loopscope_core::host::Request;
use loopscope_core::link::Link;
use loopscope_web::runner::Choice;

use crate::state::State;
use crate::views;

pub fn script(source: &str) -> Link {
    Link { source: source.to_owned(), ..Link::default() }
}

pub fn read(state: State) -> Link {
    let Request { params, seed } = state.request.get();
    Link {
        source: state.source.get(),
        other: state.other.get(),
        step: state.chosen.get(),
        target: Some(state.target.get()),
        view: state.view.get().map(str::to_owned),
        backend: (state.choice.get() == Choice::Cpu).then(|| "wasm".to_owned()),
        narrow: state.choice.get() == Choice::Narrowed,
        left_out: state.inputs.read().iter().map(|file| file.name.clone()).collect(),
        params,
        seed,
        release: String::new(),
    }
}

pub fn show_texts(state: State, work: &Link) {
    state.source.set(work.source.clone());
    state.other.set(work.other.clone());
}

pub fn show(state: State, work: Link) {
    state.stop_run();
    state.inputs.set(Vec::new());
    state.mistyped.write().clear();
    show_texts(state, &work);
    state.chosen.set(work.step);
    state.target.set(work.target.filter(|target| target.is_text()).unwrap_or(Target::OpenCl));
    state.view.set(work.view.as_deref().and_then(views::find));
    state.request.set(Request { params: work.params, seed: work.seed });
    state.choice.set(match work.backend.as_deref() {
        Some("interp" | "wasm") => Choice::Cpu,
        _ if work.narrow => Choice::Narrowed,
        _ => Choice::WebGpu,
    });
    *state.opened.write() += 1;
}
