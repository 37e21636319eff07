//! Identifiers.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

/// The name of a loop, variable, statement or rule. Cloning is cheap.
///
/// Names that a script can spell are identifiers. The compiler's own hold a character that no
/// identifier has, as in `g.0`, so the two never collide.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Rc<str>);

impl Name {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(text.as_ref().into())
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
            if !taken(&candidate) {
                return Self::new(candidate);
            }
            number += 1;
        }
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
        self.as_str() == other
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
