//! Timing every step, or every candidate for tuning, in turn. The results outlast the view that shows them.

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;
use loopscope_web::jobs::{Candidates, Compile, Result, Time, Timed, TimingSizes};

use crate::lane;
use crate::state::State;

#[derive(Clone, Copy, Default)]
pub struct Sweep {
    pub is_tuning: bool,
    /// The script as it was at the start.
    pub source: RwSignal<String>,
    pub entries: RwSignal<Vec<Entry>>,
    /// One for each entry so far.
    pub results: RwSignal<Vec<Result<Timed>>>,
    /// What kept the sweep from starting.
    pub refusal: RwSignal<Option<loopscope_core::Diagnostic>>,
    work: RwSignal<Option<AbortHandle>>,
}

#[derive(Clone)]
pub struct Entry {
    pub title: String,
    pub source: String,
}

impl Sweep {
    pub fn tuning() -> Self {
        Self { is_tuning: true, ..Self::default() }
    }

    pub fn start(self, state: State) {
        self.stop();
        self.source.set(state.source.get());
        self.entries.set(Vec::new());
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

    /// The entry that the others are measured against.
    pub fn first(self) -> Option<(usize, Timed)> {
        self.results.read().iter().enumerate().find_map(|(at, result)| Some((at, result.clone().ok()?)))
    }

    pub fn fastest(self) -> Option<usize> {
        let results = self.results.read();
        let medians =
            results.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref().ok()?.timing.median)));
        medians.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
    }

    async fn time_each(self, state: State) -> Result<()> {
        let (source, choice) = (self.source.get_untracked(), state.choice.get_untracked());
        let mut request = state.request.get_untracked();
        for (name, size) in lane::ask(&TimingSizes(source.clone(), choice)).await? {
            request.params.entry(name).or_insert(size as f64);
        }
        let entries: Vec<Entry> = if self.is_tuning {
            let candidates = lane::ask(&Candidates(source)).await?;
            candidates.into_iter().map(|it| Entry { title: it.title(), source: it.source }).collect()
        } else {
            let job = Compile { source, step: None, target: state.target.get_untracked(), diff: false };
            let steps = lane::ask(&job).await?.steps;
            steps.into_iter().map(|step| Entry { title: step.title, source: job.source.clone() }).collect()
        };
        self.entries.set(entries.clone());
        for (at, Entry { source, .. }) in entries.into_iter().enumerate() {
            let job =
                Time { source, step: (!self.is_tuning).then_some(at), request: request.clone(), choice };
            let result = lane::ask(&job).await;
            self.results.write().push(result);
        }
        Ok(())
    }
}
