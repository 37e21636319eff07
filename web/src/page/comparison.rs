//! The page for a document that is a comparison: two sources side by side, and whether they compute the same.

use leptos::html::Div;
use leptos::prelude::*;
use loopscope_core::check::{Counterexample, Equivalence, Sameness};
use loopscope_core::{Compared, Diagnostic, Language, Span};
use loopscope_web::jobs::Compare;

use crate::answer::{Answer, Answered};
use crate::divergence::{divergence, fact, inputs, listed};
use crate::editor::{Annotations, Editor, StartAgainButton};
use crate::gallery::{self, PAIRS};
use crate::problems::{place, placed_problem, problem};
use crate::session::Session;
use crate::state::State;
use crate::widgets::{Icon, Tone, badge, prose};

const NAMES: [&str; 2] = ["First", "Second"];

#[derive(Clone, Copy)]
struct Sides {
    state: State,
    compared: Answer<Compare>,
    /// Setting one selects a span in that side's editor.
    revealed: [RwSignal<Option<Span>>; 2],
}

#[component]
pub fn CompareButton() -> impl IntoView {
    let (state, session) = (State::get(), Session::get());
    view! {
        <button
            class="button quiet"
            title="Prove two loop nests equal, or see where they differ"
            aria-pressed=move || state.is_comparing.get().to_string()
            on:click=move |_| session.toggle_comparison()
        >
            {Icon::COLUMNS.view()} <span class="label">"Compare"</span>
        </button>
    }
}

/// It is made when it is first needed, and then kept, since its editors hold the undo histories.
#[component]
pub fn ComparisonPanes() -> impl IntoView {
    let state = State::get();
    let was_needed =
        Memo::new(move |before: Option<&bool>| before == Some(&true) || state.is_comparing.get());
    move || was_needed.get().then(|| untrack(|| Sides::new(state).view()))
}

impl Sides {
    fn new(state: State) -> Self {
        let compared = Answer::following(move || Some(Compare([state.source.get(), state.other.get()?])));
        Self { state, compared, revealed: Default::default() }
    }

    fn view(self) -> AnyView {
        let is_stale = move || self.compared.is_pending();
        let latest = move || self.compared.latest();
        let verdict = move || latest().map(|answered| standing(&answered));
        view! {
            <main class="comparison" hidden=move || !self.state.is_comparing.get()>
                <div class="pairs" role="group" aria-label="Examples of comparisons">
                    <p><b>"Do these compute the same?"</b> " Each is C, Fortran or a script. Paste or drop your own, or try:"</p>
                    {PAIRS.map(|pair| example(self.state, pair))}
                </div>
                {self.side(0)}
                {self.side(1)}
                <section class="pane sameness" aria-label="Verdict" data-testid="sameness"
                    data-verdict=move || verdict().filter(|_| !is_stale()).map(|(_, word)| word)
                >
                    <div class="bar">
                        <h2>"Verdict"</h2>
                        <span class="grow" role="status" class:stale=is_stale>
                            {move || verdict().map(|(tone, word)| badge(tone, word))}
                        </span>
                        <StartAgainButton />
                    </div>
                    <div class="body" tabindex="0" class:stale=is_stale>
                        {move || match latest() {
                            Some(answered) => self.outcome(&answered),
                            None => view! { <p class="muted">"Comparing…"</p> }.into_any(),
                        }}
                    </div>
                </section>
            </main>
        }
        .into_any()
    }

    /// There is none while the open document is a script.
    fn text(self, side: usize) -> Option<String> {
        let other = self.state.other.get()?;
        Some(if side == 0 { self.state.source.get() } else { other })
    }

    fn side(self, side: usize) -> AnyView {
        let (parent, label) = (NodeRef::<Div>::new(), format!("{} source", NAMES[side]));
        let name = label.clone();
        Effect::new(move |_| parent.get().map(|parent| self.connect(side, &parent, &name)));
        let language = move || {
            self.text(side).map(|text| Language::of(&text).map_or("Python with loopy", Language::name))
        };
        view! {
            <section class="pane" aria-label=label>
                <div class="bar"><h2>{NAMES[side]}</h2> <span class="muted grow">{language}</span></div>
                <div class="editor" node_ref=parent></div>
            </section>
        }
        .into_any()
    }

    fn connect(self, side: usize, parent: &web_sys::Element, label: &str) {
        let (state, session) = (self.state, Session::get());
        let edit = move |text| if side == 0 { state.source.set(text) } else { state.other.set(Some(text)) };
        let editor = Editor::create(parent, label, self.revealed[side], edit);
        editor.follow(move |editor| {
            let (turn, id) = session.document();
            self.text(side).iter().for_each(|text| {
                editor.show(turn, &format!("{id}.{side}"), text, Language::of(text).map(Language::name))
            });
        });
        editor.follow(move |editor| {
            let Some(answered) = self.compared.latest() else { return };
            let Ok(compared) = &answered.result else { return };
            let witness = compared.equivalence.as_ref().and_then(|it| it.witness.as_ref());
            let annotations = Annotations {
                problems: remarks(compared, Some(side)).cloned().collect(),
                parting: witness.map(|witness| witness.divergence.sides[side].span),
                ..Annotations::default()
            };
            editor.mark(&answered.job.0[side], &annotations);
        });
    }

    fn outcome(self, Answered { job, result }: &Answered<Compare>) -> AnyView {
        let compared = match result {
            Ok(compared) => compared,
            Err(error) => return problem(error),
        };
        let place = |side: usize, span| place(&job.0[side], span, self.revealed[side]);
        let about = |side: usize| {
            let place = |span| Some(view! { <b>{NAMES[side]} ": "</b> {place(side, span)} }.into_any());
            remarks(compared, Some(side))
                .map(|found| placed_problem(found, &place, ().into_any()))
                .collect_view()
        };
        let told =
            compared.equivalence.as_ref().map(|Equivalence { explanation, witness, agreed, .. }| {
                let agreed = Vec::from_iter(agreed.iter().map(|sizes| listed(sizes))).join("; ");
                view! {
                    <p>{prose(explanation)}</p>
                    {witness.as_ref().map(|witness| counterexample(witness, &place))}
                    {fact("Runs agreed at: ", agreed)}
                }
            });
        (told, remarks(compared, None).map(problem).collect_view(), about(0), about(1)).into_any()
    }
}

fn example(state: State, pair: [&'static str; 2]) -> AnyView {
    let (session, [title, summary]) = (Session::get(), gallery::heading(pair[0]));
    let is_open = move || *state.source.read() == pair[0];
    view! {
        <button
            class="button small quiet"
            title=summary
            aria-pressed=move || is_open().to_string()
            on:click=move |_| session.open_link(gallery::comparison(pair))
        >
            {title}
        </button>
    }
    .into_any()
}

/// The tone and the words of the badge.
fn standing(answered: &Answered<Compare>) -> (Tone, &'static str) {
    let equivalence = answered.result.as_ref().ok().and_then(|compared| compared.equivalence.as_ref());
    match equivalence.map(|it| it.verdict) {
        Some(Sameness::Equal) => (Tone::GOOD, "equal"),
        Some(Sameness::EqualUpToRounding) => (Tone::ROUNDED, "equal, up to rounding"),
        Some(Sameness::Differs) => (Tone::BAD, "differs"),
        Some(Sameness::Unknown) => (Tone::UNSURE, "unknown"),
        None => (Tone("plain", Icon::DOTS), "not compared"),
    }
}

/// Those about one side, or about both.
fn remarks(compared: &Compared, side: Option<usize>) -> impl Iterator<Item = &Diagnostic> {
    compared.remarks.iter().filter(move |remark| remark.source == side).map(|remark| &remark.diagnostic)
}

fn counterexample(witness: &Counterexample, place: &dyn Fn(usize, Span) -> Option<AnyView>) -> AnyView {
    let at = fact("Sizes: ", listed(&witness.sizes));
    (divergence(&witness.divergence, NAMES, place), at, inputs(&witness.inputs)).into_any()
}
