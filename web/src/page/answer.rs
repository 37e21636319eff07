//! A worker's answer to a job, as a signal.

use std::sync::Arc;

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;
use loopscope_core::Diagnostic;
use loopscope_web::jobs::{Job, Result};

use crate::lane;
use crate::problems::problem;

/// The answer to the latest job. Asking again stops the job before, so a stale answer never arrives.
pub struct Answer<J: Job> {
    latest: RwSignal<Option<Arc<Answered<J>>>>,
    pending: RwSignal<Option<AbortOnDrop>>,
}

pub struct Answered<J: Job> {
    pub job: J,
    pub result: Result<Arc<J::Output>>,
}

struct AbortOnDrop(AbortHandle);

impl<J: Job> Answer<J> {
    pub fn new() -> Self {
        Self { latest: RwSignal::new(None), pending: RwSignal::new(None) }
    }

    /// Asks again whenever the job changes. With no job, the last answer stays.
    pub fn following(job: impl Fn() -> Option<J> + Send + Sync + 'static) -> Self {
        let (answer, job) = (Self::new(), Memo::new(move |_| job()));
        Effect::new(move |_| job.get().map(|job| answer.ask(job)));
        answer
    }

    pub fn ask(self, job: J) {
        let (work, handle) = abortable(async move {
            let result = lane::ask(&job).await.map(Arc::new);
            Answered { job, result }
        });
        self.pending.set(Some(AbortOnDrop(handle)));
        wasm_bindgen_futures::spawn_local(async move {
            if let Ok(answered) = work.await {
                self.latest.try_set(Some(Arc::new(answered)));
                self.pending.try_set(None);
            }
        });
    }

    /// Stops the job and forgets the last answer.
    pub fn clear(self) {
        self.pending.set(None);
        self.latest.set(None);
    }

    pub fn is_pending(self) -> bool {
        self.pending.with(Option::is_some)
    }

    pub fn latest(self) -> Option<Arc<Answered<J>>> {
        self.latest.get()
    }

    pub fn output(self) -> Option<Arc<J::Output>> {
        self.latest()?.result.clone().ok()
    }

    pub fn error(self) -> Option<Diagnostic> {
        self.latest()?.result.clone().err()
    }

    /// Draws the output, or the error in its place, dimmed while a newer answer is awaited.
    pub fn show(self, draw: impl Fn(&J::Output) -> AnyView + Send + 'static) -> AnyView {
        let content = move || match self.latest().as_ref().map(|answered| &answered.result) {
            Some(Ok(output)) => draw(output),
            Some(Err(error)) => view! { <div class="problems">{problem(error)}</div> }.into_any(),
            None => {
                let text = if self.is_pending() { "Working…" } else { "There is no kernel yet." };
                view! { <p class="empty">{text}</p> }.into_any()
            }
        };
        view! { <div class:stale=move || self.is_pending()>{content}</div> }.into_any()
    }
}

impl<J: Job> Clone for Answer<J> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<J: Job> Copy for Answer<J> {}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
