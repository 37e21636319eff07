//! The file that carries documents and solved lessons to another browser.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Document, Shelf, Storage};

const VERSION: u32 = 1;

/// Users keep such files, so the names of these fields are permanent.
#[derive(Serialize, Deserialize)]
struct Archive<D> {
    loopscope_documents: u32,
    #[serde(default = "Vec::new")]
    documents: Vec<D>,
    #[serde(default)]
    solved: BTreeSet<String>,
    /// What the browser held and this release could not read, for its owner to rescue.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unreadable: BTreeMap<String, String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Imported {
    pub added: usize,
    /// Documents that the shelf had already.
    pub known: usize,
    pub unreadable: usize,
    /// Lessons that were not yet solved here.
    pub solved: usize,
}

impl<S: Storage> Shelf<S> {
    pub fn export(&self) -> String {
        let archive = Archive {
            loopscope_documents: VERSION,
            documents: self.entries().into_iter().map(|entry| entry.document).collect(),
            solved: self.solved(),
            unreadable: self.unreadable(),
        };
        serde_json::to_string_pretty(&archive).unwrap_or_default()
    }

    /// Adds to the shelf, and changes nothing that is on it.
    pub fn import(&mut self, text: &str) -> Result<Imported, &'static str> {
        let archive: Archive<Value> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|_| "it is not a file that loopscope exported, or it is cut short")?;
        if archive.loopscope_documents > VERSION {
            return Err("it was made by a newer loopscope");
        }
        let identity =
            |it: &Document| (it.name.clone(), it.work.source.clone(), it.work.other.clone(), it.deleted);
        let mut known: BTreeSet<_> = self.entries().iter().map(|entry| identity(&entry.document)).collect();
        let mut imported = Imported { unreadable: archive.unreadable.len(), ..Imported::default() };
        for document in archive.documents {
            match serde_json::from_str::<Document>(&document.to_string()) {
                Err(_) => imported.unreadable += 1,
                Ok(document) if !known.insert(identity(&document)) => imported.known += 1,
                Ok(document) => {
                    // A clock that was ahead must not make a document the latest for ever.
                    self.add(Document { edited: document.edited.min(self.storage.now()), ..document });
                    imported.added += 1;
                }
            }
        }
        for title in &archive.solved - &self.solved() {
            self.solve(title);
            imported.solved += 1;
        }
        Ok(imported)
    }
}
