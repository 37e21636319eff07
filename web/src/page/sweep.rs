//! Timing every step in turn. The results outlast the view that shows them.

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;
use loopscope_web::jobs::{Compile, Result, Subject, Time, Timed, TimingSizes};

use crate::lane;
use crate::state::State;

#[derive(Clone, Copy, Default)]
pub struct Sweep {
    /// The script that is timed, and the titles of its steps.
    pub source: RwSignal<String>,
    pub titles: RwSignal<Vec<String>>,
    /// One for each step so far.
    pub results: RwSignal<Vec<Result<Timed>>>,
    /// What kept the sweep from starting.
    pub refusal: RwSignal<Option<loopscope_core::Diagnostic>>,
    work: RwSignal<Option<AbortHandle>>,
}

impl Sweep {
    pub fn start(self, state: State) {
        self.stop();
        self.source.set(state.source.get());
        self.titles.set(Vec::new());
        self.results.set(Vec::new());
        self.refusal.set(None);
        let (work, handle) = abortable(async move {
            self.refusal.set(self.time_each(state).await.err());
            self.work.set(None);
        });
        self.work.set(Some(handle));
        wasm_bindgen_futures::spawn_local(async { work.await.unwrap_or(()) });
    }

    pub fn stop(self) {
        if let Some(work) = self.work.write().take() {
            work.abort();
        }
    }

    pub fn is_running(self) -> bool {
        self.work.with(Option::is_some)
    }

    async fn time_each(self, state: State) -> Result<()> {
        let (source, choice) = (self.source.get_untracked(), state.choice.get_untracked());
        let mut request = state.request.get_untracked();
        for (name, size) in lane::ask(&TimingSizes(source.clone(), choice)).await? {
            request.params.entry(name).or_insert(size as f64);
        }
        let target = state.target.get_untracked();
        let steps =
            lane::ask(&Compile { source: source.clone(), step: None, target, diff: false }).await?.steps;
        self.titles.set(steps.iter().map(|step| step.title.clone()).collect());
        for step in 0..steps.len() {
            let job =
                Time { subject: Subject { source: source.clone(), step }, request: request.clone(), choice };
            let result = lane::ask(&job).await;
            self.results.write().push(result);
        }
        Ok(())
    }
}
