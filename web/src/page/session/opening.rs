//! Which document takes the editor: on arrival, on Back and Forward, and when the user chooses one.

use leptos::prelude::*;
use loopscope_core::lesson::Lesson;
use loopscope_core::link::{self, Link};

use super::address::{self, Place};
use super::model::{Document, Entry, Origin, Status, Storage};
use super::storage::Browser;
use super::{Notice, Session, work};
use crate::course::Course;
use crate::gallery::{self, OPENING, PAIRS};
use crate::hall::is_embedded;
use crate::widgets::Tone;

impl Session {
    /// Opens a link of the page's own making, such as an example or a lesson.
    pub fn open_link(self, link: Link) {
        self.switch(|| self.visit(link, None));
    }

    /// Stores a new draft, and opens it.
    pub fn open_draft(self, source: &str) {
        let origin = if is_embedded() { Origin::Embedded } else { Origin::Draft };
        let draft = Document { edited: Browser::Local.now(), ..Document::new(origin, work::script(source)) };
        self.switch(|| self.desk.write().shelf.add(draft));
    }

    pub fn open_document(self, id: &str) {
        let entry = self.desk.read().shelf.find(id);
        match entry {
            Some(entry) => self.switch(|| entry),
            None => self.tell(Notice::new(Tone::WARNING, "That document is no longer stored.")),
        }
    }

    /// Goes from a script to the comparison that was last open, or from a comparison to the script.
    pub fn toggle_comparison(self) {
        self.switch(|| {
            let here = self.desk.read().entry().clone();
            let wants_comparison = !here.document.is_comparison();
            let suits =
                |it: &Document| it.is_comparison() == wants_comparison && it.origin != Origin::Embedded;
            let left = self.left.write_value().replace(here).filter(|left| suits(&left.document));
            let known = self.desk.with(|desk| {
                left.map(|left| desk.shelf.find(&left.id).unwrap_or(left))
                    .or_else(|| desk.shelf.latest(suits))
            });
            known.unwrap_or_else(|| match wants_comparison {
                true => self.visit(gallery::comparison(PAIRS[0]), None),
                false => self.opening(None),
            })
        });
    }

    /// Opens what `choose` gives in a new entry of the history.
    pub(super) fn switch(self, choose: impl FnOnce() -> Entry) {
        self.keep();
        self.notices.write().clear();
        self.show(choose());
        let fragment = match self.status() {
            _ if is_embedded() => address::fragment(),
            Status::Visit => link::encode(&self.kept.read_value()),
            _ => String::new(),
        };
        self.address.push(&self.place(fragment));
    }

    pub(super) fn open_first(self) {
        self.address.recover();
        let place = self.address.place();
        let entry = self.addressed(place.as_ref()).or_else(|| self.latest());
        self.arrive(entry.unwrap_or_else(|| self.opening(place)));
    }

    pub(super) fn follow_history(self) {
        self.address.leave();
        let place = self.address.place();
        if place.as_ref().is_some_and(|place| place.id == self.document().1) {
            return;
        }
        self.notices.write().clear();
        let entry = self.addressed(place.as_ref()).unwrap_or_else(|| match place {
            Some(_) => self.opening(place),
            None => self.latest().unwrap_or_else(|| self.opening(None)),
        });
        self.arrive(entry);
    }

    fn arrive(self, entry: Entry) {
        let is_linked = entry.key.is_none() && !address::fragment().is_empty();
        if !is_embedded() && (is_linked || entry.document.origin == Origin::Link) {
            self.offer_draft(&entry.document.work);
        }
        self.show(entry);
        // The link that led to a stored document is not that document's text.
        let is_outdated = self.status() != Status::Visit && !is_embedded();
        self.address.replace(&self.place(if is_outdated { String::new() } else { address::fragment() }));
    }

    /// The document that the present entry of the history names, or that its link holds.
    fn addressed(self, place: Option<&Place>) -> Option<Entry> {
        if let Some(entry) = place.and_then(|place| self.remembered(place)) {
            return Some(entry);
        }
        let fragment = Some(address::fragment()).filter(|fragment| !fragment.is_empty())?;
        let link = link::decode(&fragment).inspect_err(|error| self.tell(Notice::unopened(error))).ok()?;
        Notice::other_release(&link).into_iter().for_each(|notice| self.tell(notice));
        Some(self.visit(link, place))
    }

    fn remembered(self, place: &Place) -> Option<Entry> {
        let shelf = &mut self.desk.write().shelf;
        let stored = shelf.find(&place.id);
        let is_held = stored.as_ref().is_some_and(|entry| shelf.is_refused(entry));
        let Some(work) = place.work.clone().filter(|_| place.is_refused && !is_held) else {
            return stored;
        };
        // The history holds text that the storage refused. What is stored may since have been edited elsewhere,
        // so this text does not take its place.
        let document = match stored {
            Some(stored) if stored.document.work.texts() == work.texts() => return Some(stored),
            Some(stored) => Document { work, ..stored.document.copy("copy") },
            None => Document::new(Origin::Draft, work),
        };
        let known = shelf.latest(|other| other.work.texts() == document.work.texts());
        Some(known.unwrap_or_else(|| shelf.add(Document { edited: Browser::Local.now(), ..document })))
    }

    /// What the user last worked on. An embedded page shows nothing that its link did not ask for.
    pub(super) fn latest(self) -> Option<Entry> {
        self.desk.read().shelf.latest(|document| document.origin != Origin::Embedded && !is_embedded())
    }

    /// The example that the page opens on, with the settings that it had at this place in the history.
    pub(super) fn opening(self, place: Option<Place>) -> Entry {
        let work = place.as_ref().and_then(|place| place.work.clone()).filter(|work| work.source == OPENING);
        self.visit(work.unwrap_or_else(|| gallery::link(OPENING)), place.as_ref())
    }

    /// A new document for a link, or the one that the user has already made of it.
    fn visit(self, link: Link, place: Option<&Place>) -> Entry {
        let origin = match &link.source {
            _ if is_embedded() => Origin::Embedded,
            source if Course::entries().any(|entry| entry.source == source) => Origin::Lesson,
            _ if gallery::has(&link) => Origin::Example,
            _ => Origin::Link,
        };
        let document = Document::new(origin, link);
        let edited = self.desk.read().shelf.latest(|other| other.continues(&document));
        // An answer is taken up again. Any other link is a report of what its sender saw, and opens as it was sent.
        let is_resumed = origin == Origin::Embedded || Lesson::read(&document.work.source).is_some();
        match edited {
            Some(edited) if is_resumed => return self.resume(edited, document),
            Some(edited) if edited.document.first_work().is_some() && place.is_none() => {
                let notice =
                    Notice::new(Tone::INFO, "You have edited this before, and that version is kept.");
                self.tell(notice.offering("Open my version", edited.id));
            }
            _ => {}
        }
        let id = place.map_or_else(|| Browser::Local.unique(), |place| place.id.clone());
        Entry { id, key: None, document }
    }

    fn resume(self, mut edited: Entry, fresh: Document) -> Entry {
        let began_as = edited.document.start.take().unwrap_or_default();
        edited.document.start = fresh.start;
        if began_as.texts() != fresh.work.texts() {
            let text = "This lesson has changed since you began it. Start again gives its present text.";
            self.tell(Notice::new(Tone::INFO, text));
        } else if fresh.origin != Origin::Lesson && edited.document.first_work().is_some() {
            self.tell(Notice::new(Tone::INFO, "Your edits are shown. Start again gives the original."));
        }
        edited
    }

    pub(super) fn show(self, entry: Entry) {
        let work = Document::new(Origin::Draft, entry.document.work.clone()).work;
        Notice::left_out(&work).into_iter().for_each(|notice| self.tell(notice));
        self.desk.write().open(entry);
        work::show(self.state, work);
        self.kept.set_value(work::read(self.state));
        *self.turn.write() += 1;
    }

    /// A link that takes the editor may look as if it had taken the user's work.
    fn offer_draft(self, shown: &Link) {
        let draft = self.desk.read().shelf.latest(|it| matches!(it.origin, Origin::Draft | Origin::Example));
        let is_offered = self.notices.read().iter().any(|notice| notice.offer.is_some());
        if let Some(draft) = draft.filter(|draft| draft.document.work.texts() != shown.texts() && !is_offered)
        {
            let notice = Notice::new(Tone::INFO, "This is not your draft, which is kept as you left it.");
            self.tell(notice.offering("Back to my draft", draft.id));
        }
    }
}
