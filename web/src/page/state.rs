//! The state that every component shares. The script's text is the only state of the kernel.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;
use loopscope_core::check::Report;
use loopscope_core::host::Request;
use loopscope_core::{Cause, Diagnostic, Span, Target};
use loopscope_web::jobs::{Check, Compile, Execute, File, Subject};
use loopscope_web::runner::Choice;

use crate::answer::Answer;
use crate::sweep::Sweep;
use crate::views::LOOPS;

#[derive(Clone, Copy)]
pub struct State {
    /// Setting this edits the script, as one step of the editor's undo history.
    pub source: RwSignal<String>,
    /// What `source` is compared with, if the open document is a comparison.
    pub other: RwSignal<Option<String>>,
    /// If so, the panes of a script are hidden, and their jobs rest.
    pub is_comparing: Memo<bool>,
    /// Changes whenever another document or script takes the editor. What belongs to one document resets with it.
    pub opened: RwSignal<u32>,
    /// The step that the user chose. `None` follows the last step.
    pub chosen: RwSignal<Option<usize>>,
    pub target: RwSignal<Target>,
    pub diff: RwSignal<bool>,
    /// The id of the inspector's open view.
    pub view: RwSignal<Option<&'static str>>,
    pub request: RwSignal<Request>,
    /// Why the text in a field of the settings is no number.
    pub mistyped: RwSignal<BTreeSet<String>>,
    /// The files that the user gave as inputs. No link or document holds them.
    pub inputs: RwSignal<Vec<File>>,
    pub choice: RwSignal<Choice>,
    pub pointer: RwSignal<Pointer>,
    /// Setting this selects a span in the editor.
    pub revealed: RwSignal<Option<Span>>,

    pub compiled: Answer<Compile>,
    pub checked: Answer<Check>,
    /// The step whose code is in view. Jobs that follow it start only once that code has arrived.
    pub subject: Memo<Option<Subject>>,
    /// The verdicts, if they are about the text whose steps are in view.
    pub verdicts: Signal<Option<Arc<Report>>>,
    /// Everything to say about the script, errors first.
    pub problems: Memo<Vec<Diagnostic>>,

    pub run: Answer<Execute>,
    pub run_wanted: RwSignal<bool>,
    /// Why the last run could not start.
    pub refusal: RwSignal<Option<Diagnostic>>,
    pub timing: Sweep,
    pub tuning: Sweep,
}

/// What the user points at. Each pane lights its own parts that came from there.
#[derive(Clone, PartialEq)]
pub enum Pointer {
    /// A line in the editor.
    Line(Span),
    /// Something elsewhere that came from these places in the script.
    Spans(Vec<Span>),
}

impl State {
    pub fn new() -> Self {
        let (source, chosen) = (RwSignal::new(String::new()), RwSignal::new(None));
        let (target, diff) = (RwSignal::new(Target::OpenCl), RwSignal::new(false));
        let other = RwSignal::new(None);
        let is_comparing = Memo::new(move |_| other.with(Option::is_some));
        let script = move || (!is_comparing.get()).then(|| source.get());
        let compiled = Answer::following(move || {
            Some(Compile { source: script()?, step: chosen.get(), target: target.get(), diff: diff.get() })
        });
        let compiled_text = Memo::new(move |_| Some(compiled.latest()?.job.source.clone()));
        // The checker is fetched only after the first code. From then on it starts with the compiler.
        let has_compiled = Memo::new(move |_| compiled.latest().is_some());
        let checked = Answer::following(move || script().filter(|_| has_compiled.get()).map(Check));
        let verdicts = Signal::derive(move || {
            let answered = checked.latest().filter(|it| compiled_text.read().as_ref() == Some(&it.job.0))?;
            answered.result.clone().ok()
        });
        Self {
            source,
            other,
            is_comparing,
            opened: RwSignal::default(),
            chosen,
            target,
            diff,
            view: RwSignal::default(),
            request: RwSignal::default(),
            mistyped: RwSignal::default(),
            inputs: RwSignal::default(),
            choice: RwSignal::default(),
            pointer: RwSignal::default(),
            revealed: RwSignal::default(),
            compiled,
            checked,
            subject: Memo::new(move |_| {
                Some(Subject { source: compiled_text.get()?, step: compiled.output()?.step? })
            }),
            verdicts,
            problems: Memo::new(move |_| problems(compiled, checked, verdicts.get())),
            run: Answer::new(),
            run_wanted: RwSignal::default(),
            refusal: RwSignal::default(),
            timing: Sweep::default(),
            tuning: Sweep::tuning(),
        }
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Shows a step, and its loops unless another view is open.
    pub fn choose(self, step: usize) {
        let is_last =
            self.compiled.output().is_some_and(|it| step + 1 == it.steps.len() && it.failure.is_none());
        self.chosen.set((!is_last).then_some(step));
        if self.view.get().is_none() {
            self.view.set(Some(LOOPS));
        }
    }

    pub fn point_at(self, spans: &[Span]) {
        self.pointer.set(Pointer::Spans(spans.to_vec()));
    }

    /// Whether the steps in view are those of the present text and choice.
    pub fn is_compiled(self) -> bool {
        let (source, step) = (self.source.get(), self.chosen.get());
        self.compiled
            .latest()
            .is_some_and(|answered| answered.job.source == source && answered.job.step == step)
    }

    /// Whether the checker has answered for the present text.
    pub fn is_checked(self) -> bool {
        self.checked.latest().is_some_and(|answered| answered.job.0 == *self.source.read())
    }

    /// What keeps the script from making its kernel.
    pub fn failure(self) -> Option<Diagnostic> {
        self.compiled.error().or_else(|| self.compiled.output()?.failure.clone())
    }

    /// The user's settings, without values for arguments that the step in view does not have.
    pub fn effective_request(self) -> Request {
        let mut request = self.request.get();
        if let Some(compiled) = self.compiled.output().filter(|_| self.is_compiled()) {
            request.params.retain(|name, _| compiled.scalars.contains(name));
        }
        request
    }
}

fn problems(
    compiled: Answer<Compile>,
    checked: Answer<Check>,
    verdicts: Option<Arc<Report>>,
) -> Vec<Diagnostic> {
    let Some(output) = compiled.output() else { return compiled.error().into_iter().collect() };
    let mut found = verdicts.map_or_else(|| output.diagnostics.clone(), |report| report.diagnostics.clone());
    found.extend(output.failure.clone().into_iter().chain(checked.error()));
    match &output.listing {
        Some(Ok(listing)) => found.extend(listing.notes.clone()),
        Some(Err(error)) if matches!(error.cause, Cause::Script | Cause::Limit) => found.push(error.clone()),
        _ => {}
    }
    found.sort_by(|a, b| (b.severity, a.span, &a.message).cmp(&(a.severity, b.span, &b.message)));
    found.dedup();
    found
}

impl Pointer {
    /// Those of `spans` that are pointed at. A line picks the spans that start in it, or else those around it.
    pub fn among(&self, spans: &[Span]) -> Vec<Span> {
        let pick = |test: &dyn Fn(&Span) -> bool| -> Vec<Span> {
            spans.iter().copied().filter(|span| !span.is_none() && test(span)).collect()
        };
        match self {
            Self::Spans(pointed) => pick(&|span| pointed.contains(span)),
            Self::Line(line) => Some(pick(&|span| (line.start..line.end).contains(&span.start)))
                .filter(|starting| !starting.is_empty())
                .unwrap_or_else(|| pick(&|span| span.start < line.start && line.start < span.end)),
        }
    }
}

impl Default for Pointer {
    fn default() -> Self {
        Self::Spans(Vec::new())
    }
}
