//! The document that one tab has open, and what becomes of it when another tab changes it too.

use loopscope_core::link::Link;

use super::{Document, Entry, Shelf, Storage};

pub struct Desk<S> {
    pub shelf: Shelf<S>,
    open: Entry,
    /// Whether the text in view was written in this tab.
    is_author: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// An example, lesson or link as it came, which is stored once its text is edited.
    Visit,
    Saved,
    /// The storage is full or forbidden.
    Refused,
    Deleted,
}

/// What came of another tab's change to the open document's text.
#[derive(Clone, Debug, PartialEq)]
pub enum Meeting {
    /// This tab was only reading, and now has that text.
    Followed,
    /// Both tabs wrote. This one goes on in a copy, and the other keeps the document with this id.
    Parted(String),
}

impl<S: Storage> Desk<S> {
    pub fn new(shelf: Shelf<S>, open: Entry) -> Self {
        Self { shelf, open, is_author: false }
    }

    pub fn open(&mut self, entry: Entry) {
        (self.open, self.is_author) = (entry, false);
    }

    pub fn entry(&self) -> &Entry {
        &self.open
    }

    pub fn status(&self) -> Status {
        match &self.open {
            open if open.document.deleted => Status::Deleted,
            open if self.shelf.is_refused(open) => Status::Refused,
            open if open.key.is_some() => Status::Saved,
            _ => Status::Visit,
        }
    }

    /// Stores the text and settings that the tab now shows.
    pub fn edit(&mut self, mut work: Link) -> Option<Meeting> {
        let is_typed = work.texts() != self.open.document.work.texts();
        self.is_author |= is_typed;
        let mut meeting = self.refresh();
        // Two revisions of one document are stored. The one that is edited again becomes a document of its own.
        if is_typed && meeting.is_none() && self.shelf.rival(&self.open).is_some() {
            meeting = Some(self.part());
        }
        let document = &mut self.open.document;
        if is_typed {
            (document.edited, document.deleted) = (self.shelf.storage.now(), false);
        } else {
            work = work.with_texts(&document.work);
        }
        document.work = work;
        if is_typed || matches!(self.status(), Status::Saved | Status::Refused) {
            self.shelf.put(&mut self.open);
        }
        meeting
    }

    /// Catches up with other tabs, and with room that has been made in the storage.
    pub fn catch_up(&mut self) -> Option<Meeting> {
        let meeting = self.refresh();
        if self.shelf.is_refused(&self.open) {
            self.shelf.put(&mut self.open);
        }
        self.shelf.retry(&self.open);
        meeting
    }

    /// Meets what other tabs have done to the open document.
    fn refresh(&mut self) -> Option<Meeting> {
        if self.shelf.holds(&self.open) {
            return None;
        }
        let is_own = self.is_author || self.shelf.is_refused(&self.open);
        let Some(theirs) = self.shelf.rival(&self.open) else {
            // The storage was cleared, or the document erased.
            if is_own && self.open.key.is_some() && !self.open.document.deleted {
                self.shelf.put(&mut self.open);
            } else if !self.shelf.is_refused(&self.open) {
                self.open.key = None;
            }
            return None;
        };
        let is_same = theirs.document.work.texts() == self.open.document.work.texts();
        if is_own && !is_same {
            return Some(self.part());
        }
        self.shelf.forget(&self.open);
        self.open = theirs;
        (!is_same).then_some(Meeting::Followed)
    }

    fn part(&mut self) -> Meeting {
        self.shelf.forget(&self.open);
        let theirs = std::mem::replace(&mut self.open.id, self.shelf.storage.unique());
        self.open.document = self.open.document.copy("copy");
        self.shelf.put(&mut self.open);
        Meeting::Parted(theirs)
    }

    /// Keeps the open text among the deleted documents, since all of it is about to be replaced.
    pub fn set_aside(&mut self) {
        let document = &self.open.document;
        let texts = document.work.texts();
        let is_given = document.start.as_ref().is_some_and(|start| start.texts() == texts);
        let has_it = |entry: &Entry| entry.document.deleted && entry.document.work.texts() == texts;
        let is_blank = [texts.0].into_iter().chain(texts.1).all(|text| text.trim().is_empty());
        if !is_given && !is_blank && !self.shelf.entries().iter().any(has_it) {
            self.shelf.add(Document { deleted: true, ..document.copy("replaced") });
        }
    }

    /// Renames, deletes or restores a listed document.
    pub fn change(&mut self, entry: &Entry, change: impl FnOnce(&mut Document)) {
        let mut other = entry.clone();
        let entry = if self.is_open(entry) { &mut self.open } else { &mut other };
        change(&mut entry.document);
        self.shelf.put(entry);
    }

    pub fn is_open(&self, entry: &Entry) -> bool {
        self.open.is(entry)
    }
}
