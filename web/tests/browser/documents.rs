//! The model of the user's documents, in tabs that hear of each other's writes late.

#[allow(dead_code, unused_imports, reason = "the page uses the rest")]
#[path = "../../src/page/session/model/mod.rs"]
mod model;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use loopscope_core::link::Link;
use wasm_bindgen_test::wasm_bindgen_test;

use model::{Desk, Document, Origin, Shelf, Storage};

/// Every write of every tab, in order. `None` removes a key.
#[derive(Default)]
struct Disk {
    writes: RefCell<Vec<(usize, String, Option<String>)>>,
    clock: Cell<u64>,
    is_full: Cell<bool>,
}

/// A tab sees its own writes, and the first `heard` of all.
struct Tab {
    number: usize,
    disk: Rc<Disk>,
    heard: usize,
}

impl Tab {
    fn items(&self) -> BTreeMap<String, String> {
        let writes = self.disk.writes.borrow();
        let seen =
            writes.iter().enumerate().filter(|(at, (tab, ..))| *at < self.heard || *tab == self.number);
        let last: BTreeMap<_, _> = seen.map(|(_, (_, key, value))| (key, value)).collect();
        last.into_iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?))).collect()
    }

    fn write(&self, key: &str, value: Option<&str>) {
        self.disk.writes.borrow_mut().push((self.number, key.to_owned(), value.map(str::to_owned)));
    }
}

impl Storage for Tab {
    fn keys(&self) -> Vec<String> {
        self.items().into_keys().collect()
    }

    fn get(&self, key: &str) -> Option<String> {
        self.items().remove(key)
    }

    fn set(&self, key: &str, value: &str) -> bool {
        (!self.disk.is_full.get()).then(|| self.write(key, Some(value))).is_some()
    }

    fn remove(&self, key: &str) {
        self.write(key, None);
    }

    fn now(&self) -> u64 {
        self.disk.clock.replace(self.disk.clock.get() + 1)
    }

    fn unique(&self) -> String {
        self.now().to_string()
    }
}

fn shelf(disk: &Rc<Disk>, number: usize) -> Shelf<Tab> {
    Shelf::new(Tab { number, disk: disk.clone(), heard: disk.writes.borrow().len() })
}

/// Tabs only ever add words, so each word that was typed must end up in some document.
#[wasm_bindgen_test]
fn no_order_of_events_loses_a_word() {
    for seed in 1..=100_u64 {
        let mut state = seed;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % bound
        };
        let disk = Rc::<Disk>::default();
        let first = shelf(&disk, 0).add(Document::new(Origin::Draft, Link::default()));
        let mut desks: Vec<_> = (0..3).map(|number| Desk::new(shelf(&disk, number), first.clone())).collect();
        let mut words = Vec::new();
        for turn in 0..40 {
            let desk = &mut desks[below(3)];
            let (work, entries) = (desk.entry().document.work.clone(), desk.shelf.entries());
            let listed = entries.get(below(entries.len().max(1)));
            match (below(12), listed) {
                (0..4, _) => {
                    words.push(format!("<{turn}>"));
                    desk.edit(Link { source: format!("{}<{turn}>", work.source), ..work });
                }
                (4, _) => drop(desk.edit(Link { seed: turn, ..work })),
                (5, Some(entry)) => desk.open(entry.clone()),
                (6, Some(entry)) => desk.change(entry, |document| document.deleted ^= true),
                (7, _) => disk.is_full.set(below(3) == 0),
                (8, _) => drop(desk.catch_up()),
                _ => {
                    let heard = &mut desk.shelf.storage.heard;
                    *heard += below(disk.writes.borrow().len() - *heard + 1);
                }
            }
        }
        disk.is_full.set(false);
        for desk in &mut desks {
            desk.catch_up();
        }
        let kept: String = shelf(&disk, 3).entries().into_iter().map(|it| it.document.work.source).collect();
        assert_eq!(words.iter().find(|word| !kept.contains(*word)), None, "seed {seed}");
    }
}

#[wasm_bindgen_test]
fn the_single_draft_stays_until_its_document_is_stored() {
    let disk = Rc::<Disk>::default();
    let mut shelf = shelf(&disk, 0);
    shelf.storage.set("draft", r#"{"source": "mine"}"#);
    disk.is_full.set(true);
    shelf.take_in_single_draft();
    assert!(shelf.storage.get("draft").is_some());
    disk.is_full.set(false);
    shelf.retry(&shelf.entry(Document::new(Origin::Draft, Link::default())));
    assert_eq!(shelf.storage.get("draft"), None);
    assert_eq!(shelf.entries()[0].document.work.source, "mine");

    for unreadable in [r#"{"source": "cut"#, r#"{"text": "mine"}"#, r#"{"source": "mine", "seed": -1}"#] {
        shelf.storage.set("draft", unreadable);
        shelf.take_in_single_draft();
        assert_eq!(shelf.unreadable(), [("draft".to_owned(), unreadable.to_owned())].into());
    }
}
