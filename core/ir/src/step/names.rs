//! Arguments that name parts of a kernel, and finding what they name.

use std::collections::BTreeSet;

use base::{Diagnostic, Name, Result, Span};

use super::{Argument, Datum, DatumKind};
use crate::kernel::Kernel;
use crate::notation::{Match, Named, identifier};
use crate::rewrite::sites::all_ids;

/// A list of names, and the place of all of it.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub items: Vec<Named>,
    pub span: Span,
}

/// A name in a text, or that of one of loopy's classes.
impl Argument for Named {
    fn read(datum: &Datum) -> Result<Self> {
        if let DatumKind::Foreign { class: Some(name), .. } = datum.kind {
            return Ok(Named { name, span: datum.span });
        }
        identifier(&datum.as_text().ok_or_else(|| datum.expected("a name in a string"))?.trim())
    }

    fn write(&self) -> Datum {
        self.name.into()
    }
}

/// Names in one text, split at commas, or in a list of such.
impl Argument for Names {
    fn read(datum: &Datum) -> Result<Self> {
        let mut items = Vec::new();
        for part in datum.one_or_many() {
            if let Some(name) = part.as_own_tag() {
                items.push(Named { name, span: part.span });
                continue;
            }
            for field in
                part.as_text().ok_or_else(|| part.expected("names, in a string or a list"))?.fields(',')
            {
                items.push(identifier(&field)?);
            }
        }
        Ok(Self { items, span: datum.span })
    }

    fn write(&self) -> Datum {
        Datum::joined(self.iter())
    }
}

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = Name> {
        self.items.iter().map(|named| named.name)
    }

    pub fn contains(&self, name: &Name) -> bool {
        self.iter().any(|own| own == *name)
    }

    /// Its items, of which none may be given twice.
    pub(super) fn distinct(&self) -> Result<&[Named]> {
        let mut seen = BTreeSet::new();
        match self.items.iter().find(|named| !seen.insert(named.name)) {
            Some(named) => Err(Diagnostic::error(named.span, format!("`{}` is named twice", named.name))),
            None => Ok(&self.items),
        }
    }

    /// Distinct inames of the kernel.
    pub(super) fn inames(&self, kernel: &Kernel) -> Result<Vec<Name>> {
        self.distinct()?.iter().map(|named| Ok(kernel.find_iname(&named.name, named.span)?.name)).collect()
    }

    /// Distinct temporaries of the kernel.
    pub(super) fn temporaries(&self, kernel: &Kernel) -> Result<Vec<Name>> {
        let known = || kernel.variables.iter().filter(|it| it.temporary().is_some()).map(|it| &it.name);
        let find = |named: &Named| match known().any(|name| *name == named.name) {
            true => Ok(named.name),
            false => Err(Diagnostic::unknown(named.span, "temporary", &named.name, known())),
        };
        self.distinct()?.iter().map(find).collect()
    }
}

impl FromIterator<Name> for Names {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        Self { items: names.into_iter().map(Named::from).collect(), span: Span::NONE }
    }
}

impl From<Name> for Names {
    fn from(name: Name) -> Self {
        Self::from_iter([name])
    }
}

impl<const N: usize> From<[Name; N]> for Names {
    fn from(names: [Name; N]) -> Self {
        Self::from_iter(names)
    }
}

impl From<&[Name]> for Names {
    fn from(names: &[Name]) -> Self {
        names.iter().copied().collect()
    }
}

impl From<Vec<Name>> for Names {
    fn from(names: Vec<Name>) -> Self {
        Self::from_iter(names)
    }
}

pub fn optional_inames(kernel: &Kernel, names: &Option<Names>) -> Result<Option<Vec<Name>>> {
    names.as_ref().map(|names| names.inames(kernel)).transpose()
}

/// A name that the kernel does not have yet.
pub fn unused(kernel: &Kernel, named: &Named) -> Result<Name> {
    if kernel.is_taken(&named.name) {
        let error = Diagnostic::error(named.span, format!("the kernel already has a `{}`", named.name));
        return Err(error.hint(format!("choose a new name, such as `{}`", kernel.fresh_name(&named.name))));
    }
    Ok(named.name)
}

/// The unused name that an optional argument gives, or else one made from `default`.
pub fn new_name(kernel: &Kernel, given: &Option<Named>, default: &str) -> Result<Name> {
    given.as_ref().map_or_else(|| Ok(kernel.fresh_name(default)), |named| unused(kernel, named))
}

/// The ids of the statements that a match accepts. Accepting none is an error.
pub fn matching(kernel: &Kernel, pattern: &Match) -> Result<Vec<Name>> {
    let ids = pattern.accepted(kernel);
    if ids.is_empty() {
        let known = base::quoted(kernel.statements.iter().take(24).map(|statement| &statement.id));
        return Err(Diagnostic::error(pattern.text().span(), "this matches no statement")
            .hint(format!("the ids are {known}")));
    }
    Ok(ids)
}

/// The ids that an optional match accepts: all of them if it is not given.
pub fn within(kernel: &Kernel, pattern: &Option<Match>) -> Result<Vec<Name>> {
    pattern.as_ref().map_or_else(|| Ok(all_ids(kernel)), |pattern| matching(kernel, pattern))
}
