//! Where the work is kept: the draft in local storage, and anything opened from a link in the address.

use gloo_timers::callback::Timeout;
use leptos::ev;
use leptos::prelude::*;
use loopscope_core::Target;
use loopscope_core::host::Request;
use loopscope_core::link::{self, Link};
use loopscope_web::runner::Choice;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

use crate::gallery::OPENING;
use crate::hall::is_embedded;
use crate::state::State;
use crate::views;
use crate::widgets::Tone;

const DRAFT: &str = "draft";
/// Browsers refuse a page that changes its address on every keystroke.
const ADDRESS_DELAY_MS: u32 = 200;

#[derive(Clone, Copy)]
pub struct Session {
    state: State,
    pub origin: RwSignal<Origin>,
    pub notice: RwSignal<Option<(Tone, String)>>,
    /// The work as it was last opened or kept. Nothing is written until it differs from this.
    kept: StoredValue<Link>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Draft,
    /// A link or an example. Changes to it go to the address, and never to the draft.
    Link,
}

impl Session {
    pub fn start(state: State) -> Self {
        let origin = RwSignal::new(Origin::Draft);
        let session = Self { state, origin, notice: RwSignal::default(), kept: StoredValue::default() };
        untrack(|| session.open_address());
        window_event_listener(ev::hashchange, move |_| session.open_address());
        Effect::new(move |_| {
            let work = session.work();
            (work != session.kept.get_value()).then(|| untrack(|| session.keep(work)))
        });
        session
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Whether the user has written a draft of their own.
    pub fn has_draft(self) -> bool {
        draft().source != OPENING
    }

    pub fn open_draft(self) {
        set_address("", true);
        self.open_address();
    }

    pub fn open_example(self, source: &str) {
        set_address(&link::encode(&script(source)), true);
        self.open_address();
    }

    pub fn keep_as_draft(self) {
        self.origin.set(Origin::Draft);
        self.keep(self.work());
    }

    /// Puts the link to the present work in the address bar, and returns it.
    pub fn publish(self) -> String {
        set_address(&self.fragment(), false);
        location().href().unwrap_or_default()
    }

    /// The fragment of the link to the present work.
    pub fn fragment(self) -> String {
        let Request { params, .. } = self.state.effective_request();
        link::encode(&Link { params, ..self.work() })
    }

    fn open_address(self) {
        self.notice.set(None);
        let address = location().href().unwrap_or_default();
        if link::fragment(&address).is_none() {
            return self.open(draft(), Origin::Draft);
        }
        match link::decode(&address) {
            Ok(link) => {
                self.notice.set(other_release(&link).map(|text| (Tone::INFO, text)));
                let origin = if link.source == draft().source { Origin::Draft } else { Origin::Link };
                self.open(link, origin);
            }
            Err(error) => {
                let hint = error.hint.clone().map(|hint| format!("; {hint}")).unwrap_or_default();
                self.notice.set(Some((Tone::BAD, format!("Nothing was opened: {}{hint}.", error.message))));
                self.open(draft(), Origin::Draft);
            }
        }
    }

    fn open(self, link: Link, origin: Origin) {
        let state = self.state;
        // Whatever an embedded page shows, its changes go to its own address.
        self.origin.set(if is_embedded() { Origin::Link } else { origin });
        state.opened.update(|count| *count += 1);
        state.stop_run();
        state.inputs.set(Vec::new());
        // The editor holds only line feeds, and spans must count the same text as it does.
        state.source.set(link.source.replace("\r\n", "\n").replace('\r', "\n"));
        state.chosen.set(link.step);
        state.target.set(link.target.filter(|&target| target != Target::Wasm).unwrap_or(Target::OpenCl));
        state.view.set(link.view.as_deref().and_then(views::find));
        state.request.set(Request { params: link.params, seed: link.seed });
        let on_cpu = matches!(link.backend.as_deref(), Some("interp" | "wasm"));
        state.choice.set(if on_cpu { Choice::Cpu } else { Choice::WebGpu });
        self.kept.set_value(self.work());
    }

    fn work(self) -> Link {
        let state = self.state;
        let Request { params, seed } = state.request.get();
        Link {
            step: state.chosen.get(),
            target: Some(state.target.get()),
            view: state.view.get().map(str::to_owned),
            backend: (state.choice.get() == Choice::Cpu).then(|| "wasm".to_owned()),
            params,
            seed,
            ..script(&state.source.get())
        }
    }

    /// Dropping the timeout cancels a change of address that is not yet due.
    fn keep(self, work: Link) -> Option<Timeout> {
        self.kept.set_value(work.clone());
        if self.origin.get() == Origin::Link {
            return Some(Timeout::new(ADDRESS_DELAY_MS, move || set_address(&link::encode(&work), false)));
        }
        set_address("", false);
        if save(DRAFT, &work).is_none() {
            let text = "This browser will not store your draft. Use Share to keep your work as a link.";
            self.notice.set(Some((Tone::WARNING, text.to_owned())));
        }
        None
    }
}

fn other_release(link: &Link) -> Option<String> {
    let (made, this) = (&link.release, env!("CARGO_PKG_VERSION"));
    (!made.is_empty() && made != this).then(|| {
        format!("This link was made by loopscope {made:.20} and this is {this}, so its code and verdicts may differ.")
    })
}

fn script(source: &str) -> Link {
    Link { source: source.to_owned(), ..Link::default() }
}

/// An embedded page has none.
fn draft() -> Link {
    load(DRAFT).filter(|_| !is_embedded()).unwrap_or_else(|| script(OPENING))
}

/// With `push`, the browser's Back button returns to what was open before.
fn set_address(fragment: &str, push: bool) {
    let (Ok(history), Ok(old)) = (window().history(), location().href()) else { return };
    let page = old.split('#').next().unwrap_or_default();
    let new = if fragment.is_empty() { page.to_owned() } else { format!("{page}#{fragment}") };
    if new != old {
        let change = if push {
            web_sys::History::push_state_with_url
        } else {
            web_sys::History::replace_state_with_url
        };
        change(&history, &JsValue::NULL, "", Some(&new)).ok();
    }
}

/// A preference that survives a reload, where the browser allows it.
pub fn stored<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
    key: String,
    default: T,
) -> RwSignal<T> {
    let value = RwSignal::new(load(&key).unwrap_or(default));
    Effect::watch(
        move || value.track(),
        move |_, _, _| value.with_untracked(|value| save(&key, value)),
        false,
    );
    value
}

fn load<T: DeserializeOwned>(key: &str) -> Option<T> {
    serde_json::from_str(&window().local_storage().ok()??.get_item(&format!("loopscope.{key}")).ok()??).ok()
}

fn save(key: &str, value: &impl Serialize) -> Option<()> {
    window()
        .local_storage()
        .ok()??
        .set_item(&format!("loopscope.{key}"), &serde_json::to_string(value).ok()?)
        .ok()
}
