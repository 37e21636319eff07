//! The user's documents in this tab. It ties their model to the page's state, the storage and the history.

mod address;
pub mod files;
mod list;
mod model;
mod notice;
mod opening;
mod storage;
mod work;

use std::collections::BTreeSet;

use gloo_events::{EventListener, EventListenerOptions};
use leptos::prelude::*;
use loopscope_core::link::{self, Link};

use crate::hall::is_embedded;
use crate::state::State;
use crate::widgets::Tone;
use address::{Address, Place};
use model::{Desk, Document, Entry, Meeting, Origin, Shelf};
use storage::Browser;

pub use list::{DocumentsButton, export_button};
pub use model::Status;
pub use notice::{Notice, file_names};
pub use storage::{stored, stored_in_tab};

#[derive(Clone, Copy)]
pub struct Session {
    state: State,
    /// It is also notified when another tab changes the storage.
    desk: RwSignal<Desk<Browser>>,
    address: Address,
    pub notices: RwSignal<Vec<Notice>>,
    /// Counts the documents that have been opened. The id alone cannot tell, since a copy takes a new one.
    turn: RwSignal<u32>,
    /// The work as it was last opened or kept. Nothing is written until it differs from this.
    kept: StoredValue<Link>,
    /// What was open when the user last went from a script to a comparison, or back.
    left: StoredValue<Option<Entry>>,
}

impl Session {
    pub fn start(state: State) -> Self {
        let mut shelf = Shelf::new(Browser::Local);
        if !is_embedded() {
            shelf.take_in_single_draft();
        }
        let blank = shelf.entry(Document::new(Origin::Draft, Link::default()));
        let session = Self {
            state,
            desk: RwSignal::new(Desk::new(shelf, blank)),
            address: Address::default(),
            notices: RwSignal::default(),
            turn: RwSignal::default(),
            kept: StoredValue::default(),
            left: StoredValue::default(),
        };
        untrack(|| session.open_first());
        // An effect runs before the browser handles another event, so no reload can come between.
        Effect::new(move || {
            work::read(state);
            untrack(|| session.keep());
        });
        session.listen();
        session
    }

    pub fn get() -> Self {
        expect_context()
    }

    fn listen(self) {
        let on = |kind: &'static str, action: fn(Self, &web_sys::Event)| {
            let options = EventListenerOptions::enable_prevent_default();
            let listener = move |event: &web_sys::Event| untrack(|| action(self, event));
            EventListener::new_with_options(&window(), kind, options, listener).forget();
        };
        for kind in ["popstate", "hashchange"] {
            on(kind, |session, _| session.follow_history());
        }
        // A page that the browser had frozen or set aside has missed its `storage` events.
        for kind in ["storage", "pageshow", "focus"] {
            on(kind, |session, _| session.refresh());
        }
        on("beforeunload", |session, event| {
            session.address.flush();
            if session.has_refused() {
                event.prevent_default();
            }
        });
    }

    /// The present work, as a link holds it.
    pub fn link(self) -> Link {
        Link { params: self.state.effective_request().params, ..work::read(self.state) }
    }

    /// The fragment of the link to the present work.
    pub fn fragment(self) -> String {
        link::encode(&self.link())
    }

    /// Puts the link to the present work in the address bar, and returns it.
    pub fn publish(self) -> String {
        self.keep();
        let fragment = self.fragment();
        self.address.replace(&self.place(fragment.clone()));
        address::with_fragment(&fragment)
    }

    /// Tells the editor whose undo history to use: the turn and the id of the open document.
    pub fn document(self) -> (u32, String) {
        (self.turn.get(), self.desk.read().entry().id.clone())
    }

    pub fn title(self) -> String {
        self.desk.read().entry().document.title()
    }

    pub fn status(self) -> Status {
        self.desk.read().status()
    }

    /// Whether some document exists only in this page, since the browser would not store it.
    pub fn has_refused(self) -> bool {
        self.desk.read().shelf.has_refused()
    }

    /// Lets `replace` give the open document a wholly different text. What it had goes among the deleted.
    pub fn replace_text(self, replace: impl FnOnce()) {
        self.keep();
        self.desk.write().set_aside();
        self.state.stop_run();
        self.state.chosen.set(None);
        replace();
        *self.state.opened.write() += 1;
    }

    pub fn can_start_again(self) -> bool {
        self.desk.read().entry().document.first_work().is_some()
    }

    pub fn start_again(self) {
        let first = self.desk.read().entry().document.first_work().cloned();
        self.notices.write().clear();
        first.into_iter().for_each(|first| self.replace_text(|| work::show_texts(self.state, &first)));
    }

    /// The titles of the solved lessons.
    pub fn solved(self) -> BTreeSet<String> {
        self.desk.read().shelf.solved()
    }

    pub fn solve(self, title: String) {
        self.desk.write().shelf.solve(title);
    }

    /// Stores the present work, if it has changed.
    fn keep(self) {
        let work = work::read(self.state);
        if *self.kept.read_value() != work {
            self.kept.set_value(work.clone());
            let meeting = self.desk.write().edit(work);
            self.meet(meeting);
            self.update_address();
        }
    }

    /// Catches up with other tabs, and with room that has been made in the storage.
    fn refresh(self) {
        self.keep();
        let before = (self.document(), self.status());
        let meeting = self.desk.write().catch_up();
        self.meet(meeting);
        if before != (self.document(), self.status()) {
            self.update_address();
        }
    }

    fn meet(self, meeting: Option<Meeting>) {
        match meeting {
            None => {}
            Some(Meeting::Followed) => {
                let theirs = self.desk.read().entry().document.work.clone();
                self.kept.set_value(self.kept.get_value().with_texts(&theirs));
                work::show_texts(self.state, &theirs);
            }
            Some(Meeting::Parted(theirs)) => {
                let text =
                    "Another tab has changed this document too. Both are kept: this tab goes on in a copy.";
                self.tell(Notice::new(Tone::WARNING, text).offering("Open the other", theirs));
            }
        }
    }

    pub fn tell(self, notice: Notice) {
        let mut notices = self.notices.write();
        notices.retain(|old| old.text != notice.text);
        notices.push(notice);
    }

    /// A link stays in the address only while it is true, so that nobody passes on an old one.
    fn update_address(self) {
        let old = address::fragment();
        let fragment = match self.status() {
            _ if is_embedded() => old,
            Status::Visit if !old.is_empty() => link::encode(&self.kept.read_value()),
            _ => String::new(),
        };
        self.address.replace_soon(self.place(fragment));
    }

    fn place(self, fragment: String) -> Place {
        let (status, (_, id)) = (self.status(), self.document());
        let work = matches!(status, Status::Visit | Status::Refused).then(|| self.kept.get_value());
        Place { id, fragment, work, is_refused: status == Status::Refused }
    }
}
