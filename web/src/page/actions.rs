//! The menu that transforms a loop or an array, by writing lines of script.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use loopscope_core::view::{Focus, Knobs, Menu, Proposal};
use loopscope_web::jobs::{Foresee, Propose, Subject};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use crate::answer::Answer;
use crate::state::State;
use crate::steps::verdict_badge;
use crate::widgets::{Dialog, Icon, Tone, badge, callout, focus_soon, prose};

const SIZES: [u16; 8] = [2, 4, 8, 16, 32, 64, 128, 256];

#[derive(Clone, Copy)]
pub struct MenuDialog {
    state: State,
    open: RwSignal<bool>,
    focused: RwSignal<Option<Focus>>,
    knobs: RwSignal<Knobs>,
}

/// A line of the menu.
#[derive(Clone, Copy)]
struct MenuLine {
    proposal: StoredValue<Proposal>,
    forecast: Answer<Foresee>,
}

impl MenuDialog {
    pub fn new(state: State) -> Self {
        Self { state, open: RwSignal::default(), focused: RwSignal::default(), knobs: RwSignal::default() }
    }

    /// `content` as a button that opens the menu for `focused`.
    pub fn opener(self, focused: Focus, content: AnyView) -> AnyView {
        let label = match &focused {
            Focus::Loop { iname: name, .. } => format!("Transform loop {name}"),
            Focus::Array(name) => format!("Transform array {name}"),
        };
        let open = move |_| {
            self.focused.set(Some(focused));
            self.knobs.set(Knobs::default());
            self.open.set(true);
        };
        let title = label.clone();
        view! {
            <button class="opener" aria-haspopup="dialog" aria-label=label title=title on:click=open>
                {content} {Icon::DOWN.view()}
            </button>
        }
        .into_any()
    }

    pub fn view(self) -> AnyView {
        view! { <Dialog title="Transform" open=self.open>{untrack(|| self.sheet())}</Dialog> }.into_any()
    }

    fn sheet(self) -> AnyView {
        let (state, knobs, focused) = (self.state, self.knobs, self.focused.get());
        let proposals = Answer::following(move || {
            let Subject { source, step } = state.subject.get()?;
            Some(Propose { source, menu: Menu { step, focus: self.focused.get()?, knobs: knobs.get() } })
        });
        let size = chips("Size", &SIZES, move || knobs.get().size, move |size| knobs.write().size = size);
        let axis = matches!(focused, Some(Focus::Loop { .. })).then(|| {
            chips("Axis", &[0, 1, 2], move || knobs.get().axis, move |axis| knobs.write().axis = axis)
        });
        let target = focused.map(|focused| match focused {
            Focus::Loop { iname, .. } => format!("the loop `{iname}`"),
            Focus::Array(name) => format!("the array `{name}`"),
        });
        let step = state.subject.get().map_or(0, |subject| subject.step + 1);
        let intro = format!("Choose what to do to {} after step {step}.", target.unwrap_or_default());
        // The line in focus outlasts a change of size or axis.
        let current = RwSignal::new(None);
        view! {
            <p class="muted">{prose(&intro)}</p>
            <div class="choices">{size} {axis}</div>
            {proposals.show(move |all: &Vec<Proposal>| untrack(|| self.list(all, proposals, current)))}
        }
        .into_any()
    }

    fn list(self, all: &[Proposal], proposals: Answer<Propose>, current: RwSignal<Option<usize>>) -> AnyView {
        let items: Vec<MenuLine> = all.iter().map(|proposal| MenuLine::new(proposal, proposals)).collect();
        let kept = current.get().filter(|index| *index < items.len());
        current.set(kept.or_else(|| items.iter().position(|item| item.applies())).or(Some(0)));
        let row = |(index, item): (usize, &MenuLine)| self.row(*item, index, proposals, current);
        let rows = items.iter().enumerate().map(row).collect_view();
        focus_soon(".actions [role=menuitem][tabindex='0']".to_owned());
        view! {
            <div class="actions">
                <div role="menu" aria-label="Transformations" on:keydown=move_focus>{rows}</div>
                <div class="preview" id="action-preview" data-testid="preview">
                    {move || items.get(current.get()?).map(|item| item.preview())}
                </div>
            </div>
        }
        .into_any()
    }

    fn row(
        self,
        item: MenuLine,
        index: usize,
        proposals: Answer<Propose>,
        current: RwSignal<Option<usize>>,
    ) -> AnyView {
        let Proposal { name, manner, .. } = item.proposal.get_value();
        let verdict = move || match item.forecast.latest().as_ref().map(|answered| &answered.result) {
            Some(Ok(forecast)) => Some(verdict_badge(&forecast.judgement)),
            Some(Err(_)) => Some(badge(Tone("plain", Icon::CROSS), "refused")),
            None => None,
        };
        view! {
            <button
                role="menuitem"
                aria-describedby="action-preview"
                aria-disabled=move || (!item.applies()).to_string()
                tabindex=move || if current.get() == Some(index) { "0" } else { "-1" }
                on:focus=move |_| current.set(Some(index))
                on:mousemove=move |event| focus(event.current_target().map(JsCast::unchecked_into))
                on:click=move |_| self.apply(item, proposals)
            >
                <span class="grow"><b>{name}</b> " " <span class="muted">{prose(&manner)}</span></span>
                {verdict}
            </button>
        }
        .into_any()
    }

    fn apply(self, item: MenuLine, proposals: Answer<Propose>) {
        let state = self.state;
        let Ok(insertion) = item.proposal.get_value().insertion else { return };
        if item.applies() && state.is_compiled() && !proposals.is_pending() {
            self.open.set(false);
            state.chosen.set(state.chosen.get().map(|step| step + insertion.lines.len()));
            state.source.update(|source| *source = insertion.edit.apply(source));
            // The button that opened the menu goes with the old tree.
            focus_soon("#inspector-panel".to_owned());
        }
    }
}

impl MenuLine {
    fn new(proposal: &Proposal, proposals: Answer<Propose>) -> Self {
        let asked = proposals.latest().filter(|_| proposal.insertion.is_ok());
        let job = asked.map(|answered| Foresee(answered.job.clone(), proposal.clone()));
        Self {
            proposal: StoredValue::new(proposal.clone()),
            forecast: Answer::following(move || job.clone()),
        }
    }

    fn applies(self) -> bool {
        self.proposal.with_value(|proposal| proposal.insertion.is_ok()) && self.forecast.error().is_none()
    }

    fn preview(self) -> AnyView {
        let Proposal { name, purpose, insertion, .. } = self.proposal.get_value();
        let outcome = match insertion {
            Ok(insertion) => view! { <pre>{insertion.lines.join("\n")}</pre> {self.outcome()} }.into_any(),
            Err(reason) => note(Tone::INFO, &reason),
        };
        view! { <h3>{name}</h3> <p class="muted">{purpose}</p> {outcome} }.into_any()
    }

    fn outcome(self) -> AnyView {
        let forecast = match self.forecast.latest().as_ref().map(|answered| answered.result.clone()) {
            Some(Ok(forecast)) => forecast,
            Some(Err(error)) => return note(Tone::BAD, &format!("Refused: {}.", error.message)),
            None => return view! { <p class="muted">"Checking…"</p> }.into_any(),
        };
        let judged = &forecast.judgement;
        let later = forecast.later_error.as_ref().map(|error| {
            note(Tone::WARNING, &format!("A later line will have an error: {}.", error.message))
        });
        view! { <p>{verdict_badge(judged)}</p> <p>{prose(&judged.explanation)}</p> {later} }.into_any()
    }
}

fn note(tone: Tone, sentence: &str) -> AnyView {
    callout(tone, view! { <p>{prose(sentence)}</p> })
}

/// A row of buttons that set a value, or leave it to the menu.
fn chips<T: Copy + PartialEq + ToString + Send + 'static>(
    label: &'static str,
    values: &[T],
    get: impl Fn() -> Option<T> + Copy + Send + 'static,
    set: impl Fn(Option<T>) + Copy + 'static,
) -> AnyView {
    let chip = |value: Option<T>| {
        view! {
            <button class="button small quiet" aria-pressed=move || (get() == value).to_string() on:click=move |_| set(value)>
                {value.map_or("auto".to_owned(), |value| value.to_string())}
            </button>
        }
    };
    let chips = [None].into_iter().chain(values.iter().copied().map(Some)).map(chip).collect_view();
    view! { <div role="group" aria-label=label><b>{label}</b> {chips}</div> }.into_any()
}

/// The arrows, Home and End move through the menu, and a letter goes to the next item that starts with it.
fn move_focus(event: KeyboardEvent) {
    let (item, key) = (event_target::<Element>(&event), event.key().to_lowercase());
    let Some(menu) = item.parent_element() else { return };
    let after = |item: &Element| item.next_element_sibling().or_else(|| menu.first_element_child());
    let next = match key.as_str() {
        _ if event.ctrl_key() || event.meta_key() || event.alt_key() => None,
        "arrowdown" => after(&item),
        "arrowup" => item.previous_element_sibling().or_else(|| menu.last_element_child()),
        "home" => menu.first_element_child(),
        "end" => menu.last_element_child(),
        letter if letter.len() == 1 => std::iter::successors(after(&item), after)
            .take_while(|other| *other != item)
            .find(|other| other.text_content().is_some_and(|text| text.to_lowercase().starts_with(letter))),
        _ => None,
    };
    if next.is_some() {
        event.prevent_default();
    }
    focus(next);
}

fn focus(item: Option<Element>) {
    if let Some(item) = item {
        item.unchecked_into::<HtmlElement>().focus().ok();
    }
}
