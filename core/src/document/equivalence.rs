//! Comparing two sources that share no steps.

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Severity, Span, budget};
use check::{Equivalence, Form, Sameness};
use front::import::{Reading, Translation};
use ir::build::extent;
use ir::kernel::{Axis, Dtype, Expr, Kernel, Variable, piecewise};
use serde::{Deserialize, Serialize};

use super::Document;
use super::source::{SourceText, translate};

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
    let [first, second] = both(sources.each_ref().map(|source| Side::read(source, &[], &[])))?;
    let sides = both([first.completed_by(&second), second.completed_by(&first)])?;
    let [first, second] = both(sides.each_ref().map(Side::form))?;
    let remarks = sides.iter().enumerate().flat_map(|(source, side)| {
        side.warnings(&sides[1 - source]).map(move |diagnostic| Remark { source: Some(source), diagnostic })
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
struct Side<'a> {
    source: &'a SourceText,
    document: Document,
    /// How the script was made, if the source is C or Fortran.
    translation: Option<Translation>,
}

impl<'a> Side<'a> {
    /// `types` and `shapes` are for what it leaves open. In C, a type also decides how a number is divided or rounded.
    fn read(
        source: &'a SourceText,
        types: &[(Name, Dtype)],
        shapes: &[(Name, Vec<Option<Expr>>)],
    ) -> Result<Self> {
        let SourceText { text, import } = source;
        let scalars: Vec<_> =
            types.iter().filter_map(|(name, dtype)| Some((*name, dtype.as_scalar()?))).collect();
        let reading = Reading { types: &scalars, shapes, ..Reading::default() };
        let translation = import.as_ref().map(|import| translate(import, text, reading)).transpose()?;
        let document = Document::new(translation.as_ref().map_or(text, |it| &it.text));
        let document = if types.is_empty() { document } else { document.with_types(types) };
        document.last_step()?;
        Ok(Self { source, document, translation })
    }

    /// The same, in which arguments have the types and shapes that it leaves open and that `other` gives them.
    fn completed_by(&self, other: &Side) -> Result<Self> {
        let (own, mut types) = (self.stated_types(), other.stated_types());
        types.retain(|(name, _)| own.iter().all(|(stated, _)| stated != name));
        let shape = |array: &Variable| match self.open_arrays().contains(&array.name) {
            true => self.shape_beside(other, array),
            false => self.shape_with_rows_counted(array),
        };
        let shapes: Vec<_> = self.arguments().filter_map(|it| Some((it.name, shape(it)?))).collect();
        if types.is_empty() && shapes.is_empty() {
            Ok(self.clone())
        } else {
            Self::read(self.source, &types, &shapes)
        }
    }

    fn open_arrays(&self) -> &[Name] {
        self.translation.as_ref().map_or(&[], |it| &it.open_arrays)
    }

    /// The shape that `other` gives an open array. If it is open there too, it is large enough for both.
    fn shape_beside(&self, other: &Side, array: &Variable) -> Option<Vec<Option<Expr>>> {
        let (own, theirs) = (&array.axes, &other.argument(&array.name)?.axes);
        let length = |(own, theirs): (&Axis, &Axis)| match (&own.length, &theirs.length) {
            (Some(own), Some(theirs)) if own != theirs && other.open_arrays().contains(&array.name) => {
                let mut both = vec![own.clone(), theirs.clone()];
                both.order_by_key(Expr::to_string);
                Some(Expr::call("maximum", both))
            }
            (_, theirs) => theirs.clone(),
        };
        (own.len() == theirs.len()).then(|| own.iter().zip(theirs).map(length).collect())
    }

    /// C gives a flat array the length of its rows only. With their number too, its accesses are proved in bounds.
    fn shape_with_rows_counted(&self, array: &Variable) -> Option<Vec<Option<Expr>>> {
        let (first, rest) = array.axes.split_first()?;
        let kernel = self.kernel().filter(|_| self.translation.is_some() && first.length.is_none())?;
        let mut rows = Vec::new();
        for statement in &kernel.statements {
            for access in kernel.accesses(statement).ok()?.iter().filter(|it| it.variable == array.name) {
                let row = access.expr.as_element()?.1.first()?;
                let cases = piecewise(row, &access.domain, &|name| kernel.is_index(name))?;
                rows.extend(cases.into_iter().map(|(case, row)| (access.domain.and(&case), row)));
            }
        }
        let count = budget::stage("counting an array's rows", || extent(kernel, &rows, false)).ok()??.end;
        Some([Some(count)].into_iter().chain(rest.iter().map(|axis| axis.length.clone())).collect())
    }

    fn kernel(&self) -> Option<&Kernel> {
        self.document.script.steps.last().map(|last| &*last.kernel)
    }

    fn argument(&self, name: &Name) -> Option<&Variable> {
        self.arguments().find(|it| it.name == *name)
    }

    fn arguments(&self) -> impl Iterator<Item = &Variable> {
        self.kernel().into_iter().flat_map(|kernel| &kernel.variables).filter(|it| it.temporary().is_none())
    }

    fn stated_types(&self) -> Vec<(Name, Dtype)> {
        let declared = self.arguments().map(|it| (it.name, &it.dtype));
        let passed = self.document.script.given_arrays.iter().map(|(name, dtype, _)| (*name, dtype));
        declared.chain(passed).filter_map(|(name, dtype)| Some((name, dtype.clone()?))).collect()
    }

    /// Its last kernel, which can be scheduled.
    fn form(&self) -> Result<&Form> {
        let last = self.document.last_step().and_then(|last| self.document.scheduled(last).map(|_| last));
        let version = last.and_then(|last| self.document.version(last));
        version.map(|version| &*version.form).map_err(|error| self.placed(error))
    }

    /// What the import passed over, the arrays that `other` lacks, and all that `check` says. None of that keeps a kernel
    /// from being compared.
    fn warnings(&self, other: &Side) -> impl Iterator<Item = Diagnostic> {
        let lone =
            self.arguments().filter(|it| !it.is_value() && other.argument(&it.name).is_none()).map(|it| {
                let message =
                    format!("the other kernel does not use `{}`; arguments correspond by name", it.name);
                Diagnostic::warning(it.span, message)
            });
        let mut found = self.document.verdicts().diagnostics;
        // The other notes tell where loopy would differ, which is nothing to C.
        let is_relevant =
            |it: &Diagnostic| it.severity > Severity::Note || self.document.diagnostics().contains(it);
        found.retain(|it| self.translation.is_none() || is_relevant(it));
        let found = lone.chain(found).map(|found| self.placed(found.softened()));
        self.translation.iter().flat_map(|it| it.warnings.clone()).chain(found)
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
