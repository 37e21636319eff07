//! Comparing two sources that share no steps.

use base::{Diagnostic, Name, Result, Span};
use check::{Equivalence, Form, Sameness};
use front::import::{self, Translation};
use ir::kernel::Dtype;
use serde::{Deserialize, Serialize};

use super::Document;

/// A script or C. Its text tells which.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceText {
    pub text: String,
    /// The function that is meant, in C that has several.
    pub function: Option<String>,
}

/// What [`compare_sources`] finds. Every span is a place in the text of its own source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    /// There is none exactly if one of the remarks is an error.
    pub equivalence: Option<Equivalence>,
    pub remarks: Vec<Remark>,
}

/// A diagnostic about one of two sources.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// 0 or 1. What is about both, such as arguments that do not match, has neither a source nor a place.
    pub source: Option<usize>,
    pub diagnostic: Diagnostic,
}

/// Whether the kernels of two sources leave the same values in the arguments of the same names.
pub fn compare_sources(sources: &[SourceText; 2]) -> Compared {
    compare(sources).unwrap_or_else(|remarks| Compared { equivalence: None, remarks })
}

fn compare(sources: &[SourceText; 2]) -> Result<Compared, Vec<Remark>> {
    let [first, second] = both(sources.each_ref().map(Side::read))?;
    let sides = [first.typed_by(&second), second.typed_by(&first)];
    let [first, second] = both(sides.each_ref().map(Side::form))?;
    let remarks = sides.iter().enumerate().flat_map(|(source, side)| {
        side.warnings().map(move |diagnostic| Remark { source: Some(source), diagnostic })
    });
    let mut compared = Compared { equivalence: None, remarks: remarks.collect() };
    match check::equivalence(first, second) {
        Ok(mut equivalence) => {
            let derivations = equivalence.witness.iter_mut().flat_map(|it| &mut it.divergence.sides);
            derivations.zip(&sides).for_each(|(it, side)| it.span = side.place(it.span));
            compared.equivalence = Some(equivalence);
        }
        Err(error) => {
            let diagnostic = error.at(Span::NONE).with(|it| it.related.clear());
            compared.remarks.push(Remark { source: None, diagnostic });
        }
    }
    Ok(compared)
}

impl Compared {
    /// Whether the two are proved equal, exactly or up to rounding.
    pub fn is_proved(&self) -> bool {
        let verdict = self.equivalence.as_ref().map(|it| it.verdict);
        matches!(verdict, Some(Sameness::Equal | Sameness::EqualUpToRounding))
    }
}

/// The two values, or all the errors.
fn both<T>(results: [Result<T>; 2]) -> Result<[T; 2], Vec<Remark>> {
    match results {
        [Ok(first), Ok(second)] => Ok([first, second]),
        results => {
            let remarks = results.into_iter().enumerate().filter_map(|(source, result)| {
                Some(Remark { source: Some(source), diagnostic: result.err()? })
            });
            Err(remarks.collect())
        }
    }
}

/// A source as a script.
#[derive(Clone)]
struct Side {
    document: Document,
    /// How the script was made, if the source is C.
    translation: Option<Translation>,
}

impl Side {
    fn read(SourceText { text, function }: &SourceText) -> Result<Self> {
        let translation =
            import::is_c(text).then(|| import::from_c(text, function.as_deref())).transpose()?;
        let document = Document::new(translation.as_ref().map_or(text, |it| &it.text));
        Ok(Self { document, translation })
    }

    /// The same, in which the arguments of open type have the types that `other` gives them.
    fn typed_by(&self, other: &Side) -> Self {
        let (own, mut taken) = (self.stated_types(), other.stated_types());
        taken.retain(|(name, _)| own.iter().all(|(stated, _)| stated != name));
        Self { document: self.document.with_types(&taken), translation: self.translation.clone() }
    }

    fn stated_types(&self) -> Vec<(Name, Dtype)> {
        let script = &self.document.script;
        let variables = script.steps.last().into_iter().flat_map(|last| last.kernel.variables.iter());
        let declared = variables.filter(|it| it.temporary().is_none()).map(|it| (it.name, &it.dtype));
        let passed = script.given_arrays.iter().map(|(name, dtype, _)| (*name, dtype));
        declared.chain(passed).filter_map(|(name, dtype)| Some((name, dtype.clone()?))).collect()
    }

    /// Its last kernel, which can be scheduled.
    fn form(&self) -> Result<&Form> {
        let last = self.document.last_step().and_then(|last| self.document.scheduled(last).map(|_| last));
        let version = last.and_then(|last| self.document.version(last));
        version.map(|version| &*version.form).map_err(|error| self.placed(error))
    }

    /// All that `check` says of it. None of that keeps a kernel from being compared.
    fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.document.verdicts().diagnostics.into_iter().map(|found| self.placed(found.softened()))
    }

    fn place(&self, span: Span) -> Span {
        self.translation.as_ref().map_or(span, |translation| translation.origin(span))
    }

    fn placed(&self, diagnostic: Diagnostic) -> Diagnostic {
        match &self.translation {
            Some(translation) => translation.placed(diagnostic),
            None => diagnostic,
        }
    }
}
