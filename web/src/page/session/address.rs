//! The tab's history, each entry of which names a document. Reload, Back and Forward return to it.

use gloo_timers::callback::Timeout;
use js_sys::{Date, Reflect};
use leptos::prelude::*;
use loopscope_core::link::{self, Link};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

use super::model::Storage;
use super::storage::Browser;
use crate::hall::is_embedded;

/// Safari refuses a page more than 100 changes to its history in 30 seconds. So changes are made at once while
/// they are at most `BURST` ahead of one in each `PERIOD_MS`, and otherwise at that pace.
const PERIOD_MS: f64 = 500.0;
const BURST: f64 = 30.0;

/// The key of the tab's own note of its latest place, and of the fragment that it had before.
const LATEST: &str = "place";

type Change = fn(&web_sys::History, &JsValue, &str, Option<&str>) -> Result<(), JsValue>;

/// The state of an entry in the history.
#[derive(Serialize, Deserialize)]
pub struct Place {
    pub id: String,
    /// Without its `#`, and empty for none.
    pub fragment: String,
    /// The text and settings, if the storage does not hold them.
    pub work: Option<Link>,
    /// Whether that is because it refused them.
    pub is_refused: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Address {
    /// When the changes so far would have been over, at one in each period.
    busy_until: StoredValue<f64>,
    waiting: StoredValue<Option<Place>>,
    former_fragment: StoredValue<Option<String>>,
}

impl Address {
    /// A reload can overtake a change to the history, and then comes with the address before it and no state.
    pub fn recover(self) {
        let noted = Browser::Tab.get(LATEST).and_then(|text| serde_json::from_str(&text).ok());
        let Some((place, former)): Option<(Place, Option<String>)> = noted else { return };
        if is_reload() && !is_embedded() && (place.fragment == fragment() || former == Some(fragment())) {
            self.replace(&place);
        }
    }

    /// The present entry's place, unless the user has just typed or followed a link.
    pub fn place(self) -> Option<Place> {
        let state = window().history().ok()?.state().ok()?.as_string()?;
        serde_json::from_str(&state).ok().filter(|place: &Place| place.fragment == fragment())
    }

    /// Adds an entry, so that Back returns to what was open before.
    pub fn push(self, place: &Place) {
        self.flush();
        self.write(place, web_sys::History::push_state_with_url);
    }

    pub fn replace(self, place: &Place) {
        self.leave();
        self.write(place, web_sys::History::replace_state_with_url);
    }

    /// As `replace`, for changes that come as fast as keystrokes.
    pub fn replace_soon(self, place: Place) {
        let wait = self.busy_until.get_value() - Date::now() - BURST * PERIOD_MS;
        if wait <= 0.0 {
            return self.replace(&place);
        }
        self.note(&place);
        if self.waiting.write_value().replace(place).is_none() {
            Timeout::new(wait.min(PERIOD_MS) as u32, move || self.flush()).forget();
        }
    }

    pub fn flush(self) {
        let waiting = self.waiting.write_value().take();
        waiting.iter().for_each(|place| self.replace(place));
    }

    /// Drops a change that is still waiting, since another entry is now the present one.
    pub fn leave(self) {
        self.waiting.set_value(None);
    }

    /// The frames of a page share its tab's storage, so they leave no note.
    fn note(self, place: &Place) {
        if is_embedded() {
            return;
        }
        if place.fragment != fragment() {
            self.former_fragment.set_value(Some(fragment()));
        }
        let note = serde_json::to_string(&(place, self.former_fragment.get_value()));
        if !note.is_ok_and(|note| Browser::Tab.set(LATEST, &note)) {
            Browser::Tab.remove(LATEST);
        }
    }

    fn write(self, place: &Place, change: Change) {
        self.note(place);
        let (Ok(history), Ok(state)) = (window().history(), serde_json::to_string(place)) else { return };
        if place.fragment != fragment() || history.state().is_ok_and(|old| old != state) {
            self.busy_until.update_value(|until| *until = until.max(Date::now()) + PERIOD_MS);
            change(&history, &state.into(), "", Some(&with_fragment(&place.fragment))).ok();
        }
    }
}

fn is_reload() -> bool {
    let timing =
        window().performance().map(|performance| performance.get_entries_by_type("navigation").get(0));
    timing.and_then(|timing| Reflect::get(&timing, &"type".into()).ok()).is_some_and(|kind| kind == "reload")
}

pub fn fragment() -> String {
    link::fragment(&location().href().unwrap_or_default()).unwrap_or_default().to_owned()
}

/// The page's address with another fragment, or with none if that is empty.
pub fn with_fragment(fragment: &str) -> String {
    let address = location().href().unwrap_or_default();
    let page = address.split('#').next().unwrap_or_default();
    if fragment.is_empty() { page.to_owned() } else { format!("{page}#{fragment}") }
}
