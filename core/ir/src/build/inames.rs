//! Which loops each statement runs in.

use std::collections::{BTreeMap, BTreeSet};

use base::sorting::{Gathering, Sorting};
use base::{Diagnostic, Name, Result};

use super::Source;
use super::domains::Domains;
use crate::kernel::{Action, Dtype, Expr, ExprKind, Iname, Kernel, Origin, Reduction, Statement, Tag};
use crate::notation::{Attributes, Instruction, Named};

/// Gives the statements with a `dup=` attribute inames of their own.
pub fn duplicate(kernel: &mut Kernel, instructions: &mut [Instruction], domains: &mut Domains) -> Result<()> {
    for (at, Instruction { attributes, .. }) in instructions.iter_mut().enumerate() {
        if attributes.duplicates.is_empty() {
            continue;
        }
        let mut pairs = Vec::new();
        for (old, new) in &attributes.duplicates {
            kernel.find_iname(&old.name, old.span)?;
            let new = new.unwrap_or_else(|| Named { name: kernel.fresh_name(&old.name), span: old.span });
            if kernel.has_name(&new.name) {
                return Err(Diagnostic::error(new.span, format!("the name `{}` is taken", new.name)));
            }
            kernel.inames.push(Iname::new(new.name, Tag::None, new.span));
            pairs.push((old.name, new));
        }
        domains.duplicate(&pairs);
        let renamed =
            |name: &Name| *pairs.iter().find(|(old, _)| old == name).map_or(name, |(_, new)| &new.name);
        for iname in attributes.nesting.iter_mut().chain(&mut attributes.inames) {
            iname.name = renamed(&iname.name);
        }
        let mut statement = kernel.statements[at].clone();
        for expr in statement.exprs_mut() {
            *expr = rename(&kernel.expand_rules(expr)?, &renamed);
        }
        kernel.statements[at] = statement;
    }
    Ok(())
}

/// Renames inames, bound ones too. Domains are not filled in yet.
fn rename(expr: &Expr, renamed: &dyn Fn(&Name) -> Name) -> Expr {
    expr.rewrite(&mut |node| {
        let mut kind = node.kind().clone();
        match &mut kind {
            ExprKind::Var(name) => *name = renamed(name),
            ExprKind::Reduce(Reduction { inames, .. }) | ExprKind::SubArray { swept: inames, .. } => {
                *inames = inames.iter().map(renamed).collect();
            }
            _ => return None,
        }
        Some(kind.into())
    })
}

/// Under a wide `index_dtype`, converts the inames that values are computed from. The loops stay 32 bits wide.
pub fn widen(kernel: &mut Kernel, source: &Source) {
    fn widened(expr: &Expr, inames: &[Name], dtype: &Dtype) -> Expr {
        match expr.kind() {
            ExprKind::Var(name) if inames.contains(name) => expr.clone().exact(dtype.clone()),
            ExprKind::Index { .. } | ExprKind::Linear { .. } | ExprKind::SubArray { .. } => expr.clone(),
            _ => expr.map(&mut |child| widened(child, inames, dtype)),
        }
    }
    let Some(dtype) = source.size_type.as_ref().filter(|dtype| dtype.bytes() > Dtype::I32.bytes()) else {
        return;
    };
    let inames: Vec<Name> = kernel.inames.iter().map(|iname| iname.name).collect();
    for statement in &mut kernel.statements {
        if let Action::Assign { value, .. } = &mut statement.action {
            *value = widened(value, &inames, dtype);
        }
        statement.predicates.iter_mut().for_each(|it| *it = widened(it, &inames, dtype));
    }
    for rule in &mut kernel.rules {
        let free = Vec::from_iter(inames.iter().copied().filter(|name| !rule.parameters.contains(name)));
        rule.body = widened(&rule.body, &free, dtype);
    }
}

/// Sets each statement's inames, domain and origin, and the kernel's nestings.
pub fn assign(kernel: &mut Kernel, instructions: &[Instruction], domains: &Domains) -> Result<()> {
    let mut drafts = Vec::new();
    for (statement, instruction) in kernel.statements.iter().zip(instructions) {
        drafts.push(Draft::new(kernel, statement, &instruction.attributes)?);
    }
    let mut legacies = Legacies { writers: writers(kernel), known: BTreeMap::new() };
    while inherit(kernel, &mut legacies, &mut drafts, domains) {}

    for (at, instruction) in instructions.iter().enumerate() {
        let mut nesting: Vec<Name> = instruction.attributes.nesting.iter().map(|iname| iname.name).collect();
        let inames = in_order(kernel, &mut legacies, &drafts, at, &nesting, domains);
        nesting.order_by_key(|iname| inames.iter().position(|other| other == iname));
        if nesting.len() > 1 && !kernel.nestings.contains(&nesting) {
            kernel.nestings.push(nesting);
        }
        let statement = &mut kernel.statements[at];
        statement.domain = domains.project(&inames).map_err(|error| error.or_at(statement.span))?;
        statement.origin = Origin::new(statement.id, &inames);
        statement.inames = inames;
    }
    let used: BTreeSet<Name> =
        kernel.statements.iter().flat_map(|statement| kernel.all_inames(statement)).gather();
    for iname in kernel.inames.iter_mut().filter(|iname| !used.contains(&iname.name)) {
        iname.spare_range =
            Some(domains.project(&[vec![iname.name], domains.parents(&iname.name)].concat())?);
    }
    Ok(())
}

/// A statement while its inames are being found.
struct Draft {
    inames: BTreeSet<Name>,
    /// The inames of its reductions and sub-arrays.
    bound: Vec<Name>,
    /// The inames in its targets' subscripts, which it does not pass on to its readers.
    subscripts: BTreeSet<Name>,
    /// The variables whose writers pass their inames on to it.
    sources: BTreeSet<Name>,
}

impl Draft {
    fn new(kernel: &Kernel, statement: &Statement, attributes: &Attributes) -> Result<Self> {
        let named_in = |exprs: &mut dyn Iterator<Item = &Expr>| -> BTreeSet<Name> {
            exprs
                .flat_map(|expr| kernel.free_names(expr))
                .filter(|name| kernel.iname(name).is_some())
                .gather()
        };
        let mut inames = named_in(&mut statement.exprs());
        for iname in attributes.nesting.iter().chain(&attributes.inames) {
            inames.insert(kernel.find_iname(&iname.name, iname.span)?.name);
        }
        let sources = if attributes.inames_are_final { BTreeSet::new() } else { kernel.reads(statement) };
        let subscripts = named_in(&mut statement.targets().iter());
        Ok(Self { inames, bound: kernel.all_inames(statement), subscripts, sources })
    }
}

/// The positions of the statements that write each variable.
type Writers = BTreeMap<Name, Vec<usize>>;

pub fn writers(kernel: &Kernel) -> Writers {
    let mut writers = Writers::new();
    for (at, statement) in kernel.statements.iter().enumerate() {
        for name in statement.targets().iter().filter_map(Expr::variable).gather::<BTreeSet<_>>() {
            writers.entry(*name).or_default().push(at);
        }
    }
    writers
}

/// What each variable passes on to the statements that read it.
struct Legacies {
    writers: Writers,
    /// An entry lasts until one of the variable's writers gains an iname.
    known: BTreeMap<Name, BTreeSet<Name>>,
}

impl Legacies {
    /// The inames that every writer of `variable` runs in and does not subscript it by.
    fn of(&mut self, drafts: &[Draft], variable: &Name) -> BTreeSet<Name> {
        let common = || {
            let writers = self.writers.get(variable).into_iter().flatten();
            let passed = writers.map(|&at| &drafts[at].inames - &drafts[at].subscripts);
            passed.reduce(|common, more| &common & &more).unwrap_or_default()
        };
        self.known.entry(*variable).or_insert_with(common).clone()
    }
}

/// One round of inheritance, from writers and from parent domains. Says whether anything was added.
fn inherit(kernel: &Kernel, legacies: &mut Legacies, drafts: &mut [Draft], domains: &Domains) -> bool {
    let mut changed = false;
    // Going both ways settles a chain of temporaries in one round, whichever way it is written.
    for at in (0..drafts.len()).chain((0..drafts.len()).rev()) {
        let draft = &drafts[at];
        let loops = || draft.inames.iter().chain(&draft.bound);
        let bounds: Vec<Name> = loops().flat_map(|iname| domains.bounding(iname)).collect();
        let inherited = draft.sources.iter().chain(&bounds).flat_map(|source| legacies.of(drafts, source));
        let mut more: Vec<Name> = inherited.chain(loops().flat_map(|iname| domains.parents(iname))).collect();
        more.retain(|iname| !draft.bound.contains(iname) && !draft.inames.contains(iname));
        if !more.is_empty() {
            changed = true;
            let written = kernel.statements[at].targets().iter().filter_map(Expr::variable);
            written.for_each(|variable| drop(legacies.known.remove(variable)));
        }
        drafts[at].inames.extend(more);
    }
    changed
}

/// The `for` nesting, then the domains' order, with each loop inside those that its bounds come from.
fn in_order(
    kernel: &Kernel,
    legacies: &mut Legacies,
    drafts: &[Draft],
    at: usize,
    nesting: &[Name],
    domains: &Domains,
) -> Vec<Name> {
    let rest = kernel.inames.iter().map(|iname| &iname.name);
    let rest = rest.filter(|iname| drafts[at].inames.contains(*iname) && !nesting.contains(iname));
    let mut pending: Vec<Name> = nesting.iter().chain(rest).cloned().collect();
    let mut ordered = Vec::new();
    while !pending.is_empty() {
        let is_ready = |iname: &Name| {
            let mut outer = domains.parents(iname);
            outer.retain(|parent| !(nesting.contains(parent) && nesting.contains(iname)));
            outer.extend(domains.bounding(iname).iter().flat_map(|bound| legacies.of(drafts, bound)));
            outer.iter().all(|parent| parent == iname || !pending.contains(parent))
        };
        ordered.push(pending.remove(pending.iter().position(is_ready).unwrap_or(0)));
    }
    ordered
}
