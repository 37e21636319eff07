//! How a parameter is read and written, and the plain types of parameters.

use std::ops::Deref;

use base::{Diagnostic, Result, Span};

use super::{Datum, DatumKind};
use crate::kernel::ExprKind;
use crate::notation::Text;

/// The type of a parameter. Reading what it writes gives it back.
pub trait Argument: Sized {
    /// `None` is one of its values, and does not ask for the parameter's default.
    const READS_NONE: bool = false;
    /// Where it is optional, it may be left to be inferred.
    const MAY_BE_AUTO: bool = false;

    /// Fails with an error at the datum that says what would be accepted.
    fn read(datum: &Datum) -> Result<Self>;

    fn write(&self) -> Datum;

    fn write_unless(&self, default: &Self) -> Option<Datum> {
        Some(self.write()).filter(|datum| *datum != default.write())
    }
}

/// A value, and the place of the whole argument that gives it. One that a program makes has no place.
#[derive(Clone, Copy, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    pub fn new(value: T, span: Span) -> Self {
        Self { value, span }
    }
}

impl<T> From<T> for Spanned<T> {
    fn from(value: T) -> Self {
        Self::new(value, Span::NONE)
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Argument> Argument for Spanned<T> {
    const READS_NONE: bool = T::READS_NONE;
    const MAY_BE_AUTO: bool = T::MAY_BE_AUTO;

    fn read(datum: &Datum) -> Result<Self> {
        Ok(Self::new(T::read(datum)?, datum.span))
    }

    fn write(&self) -> Datum {
        self.value.write()
    }
}

impl Spanned<i64> {
    /// A length or a count. Loop variables are 32 bits wide, so it must fit them.
    pub(super) fn positive(&self) -> Result<i64> {
        match self.value {
            count @ 1..=0x7fff_ffff => Ok(count),
            other => {
                Err(Diagnostic::error(self.span, format!("expected a positive 32-bit integer, not {other}")))
            }
        }
    }
}

/// The size of a tile or the like, by which an iname is multiplied.
#[derive(Clone, Copy, Debug)]
pub struct Factor(Spanned<i64>);

impl<T: Into<Spanned<i64>>> From<T> for Factor {
    fn from(number: T) -> Self {
        Self(number.into())
    }
}

impl Deref for Factor {
    type Target = Spanned<i64>;

    fn deref(&self) -> &Spanned<i64> {
        &self.0
    }
}

impl Argument for Factor {
    fn read(datum: &Datum) -> Result<Self> {
        let Some(text) = datum.as_text().map(|text| text.as_str().trim()) else {
            return Spanned::read(datum).map(Self);
        };
        Err(match text.parse::<i64>() {
            Ok(number) => Diagnostic::error(datum.span, format!("write {number} without the quotes")),
            Err(_) => Diagnostic::error(
                datum.span,
                format!(
                    "this size must be a constant, and `{text}` is known only when the kernel runs: a loop variable \
                     times it is not affine"
                ),
            )
            .hint("give a number, a Python variable without quotes, or `ls.choose(16, 32)` to try several"),
        })
    }

    fn write(&self) -> Datum {
        self.0.write()
    }
}

impl Spanned<Text> {
    /// The text as an ending for names.
    pub(super) fn suffix(&self) -> Result<&str> {
        if !self.as_str().chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(Diagnostic::error(self.span, "a suffix is made of letters, digits and underscores"));
        }
        Ok(self.as_str())
    }
}

impl<T: Argument> Argument for Option<T> {
    fn read(datum: &Datum) -> Result<Self> {
        let is_open = datum.is_none() || (T::MAY_BE_AUTO && datum.is_auto());
        (!is_open).then(|| T::read(datum)).transpose()
    }

    fn write(&self) -> Datum {
        self.as_ref().map_or(DatumKind::None.into(), T::write)
    }
}

/// A list, or one item by itself.
impl<T: Argument> Argument for Vec<T> {
    fn read(datum: &Datum) -> Result<Self> {
        datum.one_or_many().into_iter().map(T::read).collect()
    }

    fn write(&self) -> Datum {
        let items: Vec<Datum> = self.iter().map(T::write).collect();
        match &items[..] {
            [only] if only.as_text().is_some() => only.clone(),
            _ => Datum::list(items),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Dict<K, V>(pub Vec<(K, V)>);

impl<K, V> Dict<K, V> {
    /// The entries of an optional dict.
    pub(super) fn entries(dict: &Option<Self>) -> &[(K, V)] {
        dict.as_ref().map_or(&[], |dict| &dict.0)
    }
}

impl<K: Argument, V: Argument> Argument for Dict<K, V> {
    fn read(datum: &Datum) -> Result<Self> {
        let entries = datum.entries()?.into_iter().map(|(key, value)| Ok((K::read(key)?, V::read(value)?)));
        entries.collect::<Result<_>>().map(Self)
    }

    fn write(&self) -> Datum {
        DatumKind::Dict(self.0.iter().map(|(key, value)| (key.write(), value.write())).collect()).into()
    }
}

fn whole_number(datum: &Datum) -> Option<i128> {
    match datum.as_number()?.kind() {
        ExprKind::Int(whole) => Some(*whole),
        ExprKind::Bool(truth) => Some((*truth).into()),
        _ => None,
    }
}

impl Argument for bool {
    fn read(datum: &Datum) -> Result<Self> {
        Ok(whole_number(datum).ok_or_else(|| datum.expected("`True` or `False`"))? != 0)
    }

    fn write(&self) -> Datum {
        (*self).into()
    }
}

impl Argument for i64 {
    fn read(datum: &Datum) -> Result<Self> {
        let whole = whole_number(datum).ok_or_else(|| datum.expected("an integer"))?;
        whole.try_into().map_err(|_| Diagnostic::error(datum.span, "this integer does not fit in 64 bits"))
    }

    fn write(&self) -> Datum {
        (*self).into()
    }
}

/// Slabs: how many iterations to peel from the start and from the end.
impl Argument for (u32, u32) {
    fn read(datum: &Datum) -> Result<Self> {
        let count = |item: &Datum| u32::try_from(whole_number(item)?).ok();
        let counts = match datum.as_items().as_deref() {
            Some([first, last]) => count(first).zip(count(last)),
            _ => None,
        };
        counts.ok_or_else(|| datum.refused("slabs are two counts that are not negative, such as `(0, 1)`"))
    }

    fn write(&self) -> Datum {
        Datum::tuple([self.0, self.1].map(i64::from))
    }
}

impl Argument for Text {
    fn read(datum: &Datum) -> Result<Self> {
        datum.as_text().cloned().ok_or_else(|| datum.expected("a string"))
    }

    fn write(&self) -> Datum {
        DatumKind::Text(self.clone()).into()
    }
}

/// A list of which it matters only whether it holds anything. One that is not known counts as if it did.
#[derive(Clone, Copy, Debug)]
pub struct Nonempty(pub bool);

impl Argument for Nonempty {
    fn read(datum: &Datum) -> Result<Self> {
        Ok(Self(!datum.one_or_many().is_empty()))
    }

    fn write(&self) -> Datum {
        Datum::tuple(self.0.then_some(DatumKind::Ellipsis))
    }
}
