//! The documents and solved lessons in a storage that several tabs share.
//!
//! Such a storage has no locks, and a tab may learn late of another's writes. So no key is ever written twice.
//! Saving a document adds a revision, `document.ID.REVISION`, and then removes the revision that this tab had
//! read. Whatever the order of events, a tab can only remove text that it has seen. Two tabs that go on from one
//! revision at once leave two, and both are listed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Document, Origin};

const DOCUMENT: &str = "document.";
/// Each solved lesson is a key of its own, which ends in its title.
const SOLVED: &str = "solved.";
/// The one draft of release 0.1, as a link's JSON.
const SINGLE_DRAFT: &str = "draft";
/// The solved lessons of release 0.1, as a list of titles.
const SOLVED_LIST: &str = "solved";

/// What the model needs of a browser.
pub trait Storage {
    fn keys(&self) -> Vec<String>;
    fn get(&self, key: &str) -> Option<String>;
    /// Returns whether it was stored.
    fn set(&self, key: &str, value: &str) -> bool;
    fn remove(&self, key: &str);
    /// In milliseconds since 1970.
    fn now(&self) -> u64;
    /// A word with no dot in it, which no other call in any tab gives.
    fn unique(&self) -> String;
}

/// A document, and its place on the shelf.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: String,
    /// The key that it was read from or last written to.
    pub key: Option<String>,
    pub document: Document,
}

impl Entry {
    /// Whether the two have one place, whatever they hold.
    pub fn is(&self, other: &Self) -> bool {
        (&self.id, &self.key) == (&other.id, &other.key)
    }
}

pub struct Shelf<S> {
    pub storage: S,
    /// What the storage has refused. It lasts as long as the page.
    refused: Vec<Entry>,
    refused_solved: BTreeSet<String>,
}

impl<S: Storage> Shelf<S> {
    pub fn new(storage: S) -> Self {
        Self { storage, refused: Vec::new(), refused_solved: BTreeSet::new() }
    }

    /// Makes a document of the draft of release 0.1, whose key goes only once that document is stored.
    pub fn take_in_single_draft(&mut self) {
        let Some(draft) = self.single_draft() else { return };
        if self.entries().iter().any(|entry| entry.document.work == draft.work) {
            return self.storage.remove(SINGLE_DRAFT);
        }
        let entry = self.entry(Document { edited: self.storage.now(), ..draft });
        self.put(&mut Entry { key: Some(SINGLE_DRAFT.to_owned()), ..entry });
    }

    fn single_draft(&self) -> Option<Document> {
        let text = self.storage.get(SINGLE_DRAFT)?;
        serde_json::from_str::<Value>(&text).ok()?.get("source")?;
        Some(Document::new(Origin::Draft, serde_json::from_str(&text).ok()?))
    }

    /// An entry that is not yet on the shelf.
    pub fn entry(&self, document: Document) -> Entry {
        Entry { id: self.storage.unique(), key: None, document }
    }

    /// Every document, the last edited first.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = self.refused.clone();
        let is_replaced = |stored: &Entry| self.refused.iter().any(|newer| newer.key == stored.key);
        entries.extend(self.stored(DOCUMENT).filter(|stored| !is_replaced(stored)));
        entries.sort_by_key(|entry| (Reverse(entry.document.edited), entry.id.clone()));
        entries
    }

    /// The last edited of the documents that pass `test` and are not deleted.
    pub fn latest(&self, test: impl Fn(&Document) -> bool) -> Option<Entry> {
        self.entries().into_iter().find(|entry| !entry.document.deleted && test(&entry.document))
    }

    pub fn find(&self, id: &str) -> Option<Entry> {
        self.refused.iter().rfind(|entry| entry.id == id).cloned().or_else(|| self.newest_revision(id, None))
    }

    /// The newest revision of the entry's document that is not the entry's own.
    pub fn rival(&self, entry: &Entry) -> Option<Entry> {
        self.newest_revision(&entry.id, entry.key.as_ref())
    }

    fn newest_revision(&self, id: &str, except: Option<&String>) -> Option<Entry> {
        let revisions = self.stored(&format!("{DOCUMENT}{id}.")).filter(|it| it.key.as_ref() != except);
        revisions.max_by_key(|entry| entry.document.edited)
    }

    fn stored(&self, prefix: &str) -> impl Iterator<Item = Entry> + use<'_, S> {
        let mut keys = self.storage.keys();
        keys.retain(|key| key.starts_with(prefix));
        keys.into_iter().filter_map(|key| self.read(&key))
    }

    fn read(&self, key: &str) -> Option<Entry> {
        let (id, _) = key.strip_prefix(DOCUMENT)?.split_once('.')?;
        let document = serde_json::from_str(&self.storage.get(key)?).ok()?;
        Some(Entry { id: id.to_owned(), key: Some(key.to_owned()), document })
    }

    /// Whether the entry's revision is still stored.
    pub fn holds(&self, entry: &Entry) -> bool {
        entry.key.as_ref().is_some_and(|key| self.storage.get(key).is_some())
    }

    pub fn is_refused(&self, entry: &Entry) -> bool {
        self.refused.iter().any(|refused| refused.is(entry))
    }

    /// Whether closing the page would lose a document.
    pub fn has_refused(&self) -> bool {
        self.refused.iter().any(|entry| !entry.document.deleted)
    }

    /// Stores the entry in place of the revision that it came from.
    pub fn put(&mut self, entry: &mut Entry) {
        // JSON has no spelling for the others, and would make the whole document unreadable.
        entry.document.work.params.retain(|_, value| value.is_finite());
        let key = format!("{DOCUMENT}{}.{}", entry.id, self.storage.unique());
        if serde_json::to_string(&entry.document).is_ok_and(|text| self.storage.set(&key, &text)) {
            self.erase(entry);
            entry.key = Some(key);
        } else {
            self.forget(entry);
            self.refused.push(entry.clone());
        }
    }

    pub fn add(&mut self, document: Document) -> Entry {
        let mut entry = self.entry(document);
        self.put(&mut entry);
        entry
    }

    pub fn erase(&mut self, entry: &Entry) {
        self.forget(entry);
        entry.key.iter().for_each(|key| self.storage.remove(key));
    }

    /// Takes an entry off the list of the refused, since it goes on in another place.
    pub fn forget(&mut self, entry: &Entry) {
        self.refused.retain(|refused| !refused.is(entry));
    }

    /// Offers the storage again what it has refused, but for an entry whose holder must learn its new key.
    pub fn retry(&mut self, held: &Entry) {
        self.refused.clone().iter_mut().filter(|entry| !entry.is(held)).for_each(|entry| self.put(entry));
        std::mem::take(&mut self.refused_solved).into_iter().for_each(|title| self.solve(title));
    }

    /// The keys and values that should be documents and are not. They are never changed.
    pub fn unreadable(&self) -> BTreeMap<String, String> {
        let is_unreadable = |key: &String| match key.as_str() {
            SINGLE_DRAFT => self.single_draft().is_none(),
            _ => key.starts_with(DOCUMENT) && self.read(key).is_none(),
        };
        let keys = self.storage.keys().into_iter().filter(is_unreadable);
        keys.filter_map(|key| self.storage.get(&key).map(|value| (key, value))).collect()
    }

    /// The titles of the solved lessons, which outlast a change in their order.
    pub fn solved(&self) -> BTreeSet<String> {
        let list = self.storage.get(SOLVED_LIST).and_then(|text| serde_json::from_str(&text).ok());
        let mut titles: BTreeSet<String> = list.unwrap_or_default();
        titles
            .extend(self.storage.keys().iter().filter_map(|key| key.strip_prefix(SOLVED)).map(str::to_owned));
        titles.extend(self.refused_solved.iter().cloned());
        titles
    }

    pub fn solve(&mut self, title: String) {
        if !self.storage.set(&format!("{SOLVED}{title}"), "true") {
            self.refused_solved.insert(title);
        }
    }
}
