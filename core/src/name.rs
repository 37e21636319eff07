//! Identifiers.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

thread_local! {
    /// The one copy of each name's text. A `Name` cannot leave its thread.
    static TEXTS: RefCell<HashSet<Rc<str>>> = RefCell::new(HashSet::with_capacity(1024));
}

/// The name of a loop, variable, statement or rule. Cloning and testing for equality are cheap.
///
/// Names that a script can spell are identifiers. The compiler's own hold a character that no
/// identifier has, as in `g.0`, so the two never collide.
#[derive(Clone, Eq)]
pub struct Name(Rc<str>);

impl Name {
    pub fn new(text: impl AsRef<str>) -> Self {
        crate::budget::spend(2 + text.as_ref().len() / 16);
        TEXTS.with_borrow_mut(|texts| {
            if let Some(known) = texts.get(text.as_ref()) {
                return Self(Rc::clone(known));
            }
            if texts.len() == texts.capacity() {
                // The page compiles at every keystroke, so names that have fallen out of use must go.
                texts.retain(|text| Rc::strong_count(text) > 1);
                texts.reserve(texts.len());
            }
            let new: Rc<str> = text.as_ref().into();
            texts.insert(Rc::clone(&new));
            Self(new)
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first of `base`, `base_0`, `base_1`, … that is not `taken`, as loopy numbers names.
    pub(crate) fn fresh(base: &str, taken: impl Fn(&str) -> bool) -> Self {
        if !taken(base) {
            return Self::new(base);
        }
        let numbered =
            base.rsplit_once('_').and_then(|(stem, digits)| Some((stem, digits.parse::<u32>().ok()?)));
        let (stem, mut number) = numbered.map_or((base, 0), |(stem, number)| (stem, u64::from(number)));
        loop {
            let candidate = format!("{stem}_{number}");
            if !crate::budget::affords(16) || !taken(&candidate) {
                return Self::new(candidate);
            }
            number += 1;
        }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.bytes().cmp(other.bytes()) }
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Deref for Name {
    type Target = str;
    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<&Name> for Name {
    fn from(name: &Name) -> Self {
        name.clone()
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        // Names are short, so this beats a call of `memcmp`.
        self.len() == other.len() && self.bytes().zip(other.bytes()).all(|(a, b)| a == b)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
