//! Timing every step, or every candidate for tuning, in turn. The results outlast the view that shows them.

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;
use loopscope_core::Edit;
use loopscope_core::host::Ranking;
use loopscope_web::jobs::{Candidates, Compile, Lap, Result, Setting, Time, TimingSizes};

use crate::lane;
use crate::state::State;

#[derive(Clone, Copy, Default)]
pub struct Sweep {
    pub is_tuning: bool,
    /// As it was at the start.
    pub setting: RwSignal<Setting>,
    pub entries: RwSignal<Vec<Entry>>,
    /// One for each entry, once its turn has come.
    pub results: RwSignal<Vec<Option<Result<Lap>>>>,
    /// What kept the sweep from starting.
    pub refusal: RwSignal<Option<loopscope_core::Diagnostic>>,
    work: RwSignal<Option<AbortHandle>>,
}

#[derive(Clone)]
pub struct Entry {
    pub title: String,
    /// What makes the script use it. A step needs none.
    pub edit: Edit,
}

impl Sweep {
    pub fn tuning() -> Self {
        Self { is_tuning: true, ..Self::default() }
    }

    pub fn start(self, state: State) {
        self.start_with_gain(state, 0);
    }

    /// What the last `steps` gain is known early.
    pub fn start_with_gain(self, state: State, steps: usize) {
        self.clear();
        if let Some(mistake) = state.mistake() {
            return self.refusal.set(Some(mistake));
        }
        self.setting.set(self.present(state));
        let (work, handle) = abortable(async move {
            self.refusal.set(self.time_each(state, steps).await.err());
            self.work.set(None);
        });
        self.work.set(Some(handle));
        wasm_bindgen_futures::spawn_local(async { work.await.unwrap_or(()) });
    }

    /// What a sweep that started now would time.
    pub fn present(self, state: State) -> Setting {
        let (source, request, choice) = (state.source.get(), state.request.get(), state.choice.get());
        Setting { source, is_tuning: self.is_tuning, request, choice }
    }

    /// What the times depend on that has changed since. The script may have become any of its candidates.
    pub fn changed(self, state: State) -> Option<&'static str> {
        let (then, now, entries) = (self.setting.read(), self.present(state), self.entries.read());
        Some(match () {
            _ if entries.is_empty() => return None,
            _ if entries.iter().all(|entry| entry.edit.apply(&then.source) != now.source) => "The script has",
            _ if then.request != now.request => "The settings have",
            _ if then.choice != now.choice => "The device has",
            _ => return None,
        })
    }

    pub fn clear(self) {
        self.stop();
        self.entries.set(Vec::new());
        self.results.set(Vec::new());
        self.refusal.set(None);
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
    pub fn first(self) -> Option<(usize, Lap)> {
        (0..self.results.read().len()).find_map(|at| Some((at, self.lap(at)?)))
    }

    pub fn lap(self, entry: usize) -> Option<Lap> {
        self.results.read().get(entry)?.clone()?.ok()
    }

    /// How many entries have had their turn.
    pub fn done(self) -> usize {
        self.results.read().iter().flatten().count()
    }

    pub fn ranking(self) -> Ranking {
        let results = self.results.read();
        Ranking::of(results.iter().map(|result| Some(&result.as_ref()?.as_ref().ok()?.timed.timing)))
    }

    async fn time_each(self, state: State, gaining: usize) -> Result<()> {
        let setting = self.setting.get_untracked();
        let sizes = lane::ask(&TimingSizes(setting.clone())).await?;
        let source = setting.source.clone();
        let entries: Vec<Entry> = if self.is_tuning {
            let candidates = lane::ask(&Candidates(source.clone())).await?;
            candidates.into_iter().map(|it| Entry { title: it.title(), edit: it.edit(&source) }).collect()
        } else {
            let job = Compile { source, step: None, target: state.target.get_untracked(), diff: false };
            let steps = lane::ask(&job).await?.steps;
            steps.into_iter().map(|step| Entry { title: step.title, edit: Edit::default() }).collect()
        };
        let count = entries.len();
        self.entries.set(entries);
        self.results.set(vec![None; count]);
        // The steps on the way are slow to time, and matter less than where they lead.
        let is_early =
            |at: &usize| self.is_tuning || [1, count.saturating_sub(gaining), count].contains(&(at + 1));
        for entrant in (0..count).filter(is_early).chain((0..count).filter(|at| !is_early(at))) {
            let job = Time { setting: setting.clone(), sizes: sizes.clone(), entrant };
            let result = lane::ask(&job).await;
            self.results.write()[entrant] = Some(result);
        }
        Ok(())
    }
}
