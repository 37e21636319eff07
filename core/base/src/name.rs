//! Identifiers.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Every name that the process has made. Edits of a script bring few new ones, so none is ever freed.
static NAMES: Mutex<FxHashMap<&str, Name>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// The id of a loop, variable, statement or rule: one word, which is the same wherever the spelling is.
///
/// Names that a script can spell are identifiers. The compiler's own hold a character that no
/// identifier has, as in `g.0`, so the two never collide.
#[derive(Clone, Copy)]
pub struct Name(&'static Spelling);

struct Spelling {
    text: &'static str,
    /// The first bytes, which settle most comparisons.
    head: u128,
    /// A hash of the text.
    key: u32,
    prime: Prime,
    /// The name that it is a primed copy of.
    bare: Option<Name>,
    /// The names that [`Name::primed`] has made of this one.
    primed: OnceLock<Box<[OnceLock<Name>; Prime::COUNT]>>,
}

/// Tells apart the copies of a variable in a set that relates several iterations, as the prime of `i'` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prime(u8);

impl Prime {
    /// It leaves a name as it is.
    pub const NONE: Self = Self(0);
    pub const COUNT: usize = 64;

    /// One of the primes, which count from 1 and sort in that order.
    pub const fn new(number: u8) -> Self {
        assert!((number as usize) < Self::COUNT);
        Self(number)
    }

    pub fn number(self) -> u8 {
        self.0
    }
}

impl Name {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self::intern(text.as_ref())
    }

    fn intern(text: &str) -> Self {
        crate::budget::spend(2 + text.len() / 16);
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = names.get(text) {
            return *known;
        }
        let name = Self::spelt(text.into(), Prime::NONE, None);
        names.insert(name.as_str(), name);
        name
    }

    fn spelt(text: String, prime: Prime, bare: Option<Name>) -> Self {
        let text: &str = text.leak();
        let head =
            u128::from_be_bytes(std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0)));
        let key = FxBuildHasher.hash_one(text) as u32;
        Self(Box::leak(Box::new(Spelling { text, head, key, prime, bare, primed: OnceLock::new() })))
    }

    /// A copy of this variable. No spelling gives it, so it differs from every other name.
    #[inline]
    pub fn primed(self, prime: Prime) -> Self {
        if prime == Prime::NONE {
            return self;
        }
        let known = &self.0.primed.get_or_init(|| Box::new([const { OnceLock::new() }; Prime::COUNT]))
            [usize::from(prime.0)];
        *known.get_or_init(|| Self::spelt(format!("{self}'{:02}", prime.0), prime, Some(self)))
    }

    /// The name without its prime.
    pub fn bare(self) -> Self {
        self.0.bare.unwrap_or(self)
    }

    /// The prime that made this name.
    pub fn prime(self) -> Prime {
        self.0.prime
    }

    #[inline]
    pub(crate) fn key(self) -> u32 {
        self.0.key
    }

    /// A number that no other name has. It differs from run to run, so no order may rest on it.
    #[inline]
    pub fn id(&self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }

    #[inline]
    pub fn as_str(&self) -> &'static str {
        self.0.text
    }

    /// The first of `base`, `base_0`, `base_1`, … that is not `taken`, as loopy numbers names.
    pub fn fresh(base: &str, taken: impl Fn(&Name) -> bool) -> Self {
        let plain = Self::new(base);
        if !taken(&plain) {
            return plain;
        }
        let numbered =
            base.rsplit_once('_').and_then(|(stem, digits)| Some((stem, digits.parse::<u32>().ok()?)));
        let (stem, mut number) = numbered.map_or((base, 0), |(stem, number)| (stem, u64::from(number)));
        loop {
            let candidate = Self::new(format!("{stem}_{number}"));
            if !crate::budget::affords(16) || !taken(&candidate) {
                return candidate;
            }
            number += 1;
        }
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Name {}

/// Names are in the order of their spellings, so that no result depends on which was made first.
impl Ord for Name {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other {
            return Ordering::Equal;
        }
        self.0.head.cmp(&other.0.head).then_with(|| self.0.text.cmp(other.0.text))
    }
}

impl PartialOrd for Name {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.text.hash(state);
    }
}

impl Deref for Name {
    type Target = str;
    #[inline]
    fn deref(&self) -> &str {
        self.0.text
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        self.0.text
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        self.0.text
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<&Name> for Name {
    fn from(name: &Name) -> Self {
        *name
    }
}

impl PartialEq<str> for Name {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        // Names are short, so this beats a call of `memcmp`.
        self.len() == other.len() && self.bytes().zip(other.bytes()).all(|(a, b)| a == b)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
