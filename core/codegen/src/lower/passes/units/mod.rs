//! Puts the instructions of a matrix unit in place of each loop that is tagged for one.
//!
//! Nothing is taken on trust from the steps. An address in such a loop is a part that the whole group shares, plus
//! one that depends only on the work-item and the loop's variable. The second is worked out for every value of those,
//! so what is found here holds for all sizes.

mod batches;
mod deferred;
mod fragments;
mod owners;
mod product;
mod wide;

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Kernel, MatrixUnit, Tag};
use ir::schedule::local_var;
use ir::typed::{Term, TermKind};

use self::fragments::Fragments;
use self::product::Product;
use super::Setting;
use crate::program::{Routine, Stmt, UnitOperation, Unrolling};

/// The most warps in a group.
const MAX_WARPS: u32 = 32;

/// A loop that is tagged for a unit.
#[derive(Clone, Copy)]
struct Site {
    iname: Name,
    unit: MatrixUnit,
    span: Span,
}

impl Site {
    fn of(stmt: &Stmt) -> Option<Site> {
        let Stmt::For { var, unrolling: Unrolling::Unit(unit), span, .. } = stmt else { return None };
        Some(Site { iname: *var, unit: *unit, span: *span })
    }

    fn refusal(&self, condition: impl AsRef<str>) -> Diagnostic {
        let (iname, tag, condition) = (self.iname, Tag::Unit(self.unit), condition.as_ref());
        Diagnostic::error(self.span, format!("`{iname}` cannot become `{tag}`: {condition}"))
    }

    fn instruction(&self, operation: UnitOperation, operands: Vec<Term>) -> Stmt {
        Stmt::Unit { operation, operands, span: self.span }
    }
}

pub(super) fn engage(routine: &mut Routine, setting: &Setting) -> Result<()> {
    if !has_units(setting.kernel) {
        return Ok(());
    }
    let (mut body, mut found) = (std::mem::take(&mut routine.body), Found::default());
    found.take(&mut body, routine, None);
    routine.body = body;
    let Found { mut products, refusals } = found;
    let is_missing = |iname: &Name| products.iter().all(|product| product.site.iname != *iname);
    if let Some((_, refusal)) = refusals.into_iter().find(|(iname, _)| is_missing(iname)) {
        return Err(refusal);
    }
    owners::keep_in_registers(routine, &mut products);
    replace(&mut routine.body, &mut products.into_iter(), setting)
}

/// Settles when the instructions run. The routine's barriers must be settled.
pub(super) fn synchronize(routine: &mut Routine, setting: &Setting) -> Result<()> {
    if !has_units(setting.kernel) {
        return Ok(());
    }
    deferred::defer(&mut routine.body, &mut routine.temporaries, setting.numbering);
    let mut is_wide = false;
    Stmt::walk(&routine.body, &mut |stmt| is_wide |= batches::wide(stmt).is_some());
    if is_wide { batches::synchronize(&mut routine.body, setting.kernel) } else { Ok(()) }
}

fn has_units(kernel: &Kernel) -> bool {
    kernel.inames.iter().any(|iname| iname.tag.is_unit())
}

/// Slabs make several copies of a loop. Those at an edge may fail a condition and stay loops, if some copy does not.
#[derive(Default)]
struct Found {
    products: Vec<Product>,
    refusals: Vec<(Name, Diagnostic)>,
}

impl Found {
    /// Reads the tagged loops in their order, and leaves each empty or else untagged. `divergence` is the place of a
    /// condition or a bound around the block on which the lanes may disagree.
    fn take(&mut self, block: &mut [Stmt], routine: &Routine, divergence: Option<Span>) {
        for stmt in block {
            if let Some(site) = Site::of(stmt) {
                let product = warps(site, &routine.local).and_then(|warps| match divergence {
                    None => Product::read(site, stmt, warps, routine),
                    Some(place) => Err(site
                        .refusal("all work-items of a group must reach it together")
                        .label(place, "this may keep some of them out")),
                });
                let Stmt::For { unrolling, body, .. } = stmt else { continue };
                match product {
                    Ok(product) => {
                        self.products.push(product);
                        body.clear();
                    }
                    Err(refusal) => {
                        self.refusals.push((site.iname, refusal));
                        *unrolling = Unrolling::None;
                    }
                }
            }
            let is_control = stmt.blocks().next().is_some();
            let diverges = is_control && !stmt.terms().into_iter().all(|term| is_uniform(term, routine));
            let divergence = divergence.or(diverges.then(|| stmt.span()));
            stmt.blocks_mut().for_each(|inner| self.take(inner, routine, divergence));
        }
    }
}

/// Whether a term of an outline has one value for the whole group, wherever the whole group goes.
fn is_uniform(term: &Term, routine: &Routine) -> bool {
    let is_item = |name: &Name| (0..routine.local.len()).any(|axis| *name == local_var(axis));
    !term.any(&|node| match node.kind() {
        TermKind::Var(name) => is_item(name),
        other => matches!(other, TermKind::Load(_)),
    })
}

fn warps(site: Site, local: &[u32]) -> Result<usize> {
    match (local, site.unit) {
        ([4, 8], MatrixUnit::Mma) => Ok(1),
        (&[4, 8, warps @ ..=MAX_WARPS], unit) if unit == MatrixUnit::Mma || warps % 4 == 0 => {
            Ok(warps as usize)
        }
        (_, unit) => {
            let lengths = [0, 1, 2].map(|axis| local.get(axis).unwrap_or(&1).to_string()).join(" x ");
            let warps = if unit == MatrixUnit::Mma { "" } else { ", in fours" };
            Err(site.refusal(format!(
                "a group must be 4 x 8 work-items times up to {MAX_WARPS} warps{warps}, but it is {lengths}"
            )))
        }
    }
}

fn replace(
    block: &mut Vec<Stmt>,
    products: &mut dyn Iterator<Item = Product>,
    setting: &Setting,
) -> Result<()> {
    for mut stmt in std::mem::take(block) {
        match Site::of(&stmt).and_then(|_| products.next()) {
            Some(product) => {
                let mut fragments = Fragments { site: product.site, numbering: setting.numbering, block };
                match product.site.unit {
                    MatrixUnit::Mma => fragments.multiply(&product)?,
                    MatrixUnit::Wgmma => wide::multiply(&mut fragments, &product)?,
                }
            }
            None => {
                stmt.blocks_mut().try_for_each(|inner| replace(inner, products, setting))?;
                block.push(stmt);
            }
        }
    }
    Ok(())
}
