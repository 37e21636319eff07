//! The nest without what nothing needs, and with the names that it has in the script.

use std::collections::{BTreeMap, BTreeSet};

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span, budget};
use ir::kernel::Expr;

use super::conditions::inline_conditions;
use super::{NestBuilder, negation};
use crate::import::nest::{Construct, ConstructKind, NestVariable, ParallelLoop, SourceNest, Visibility};

/// Words that mean something in a domain or a statement.
const RESERVED: &str = "all and any argmax argmin ceil elif else end exists False floor for if infty max maximum min minimum mod \
                        not or product reduce sum True with";

/// Those of them that cannot even name an array, or a scalar that no domain holds.
const KEYWORDS: &str = "and elif else False for if not or True";

/// The names in a nest.
#[derive(Default)]
struct Mentions {
    /// Each with the first place at which it is read.
    read: BTreeMap<Name, Span>,
    /// The counters, and what is assigned to.
    set: BTreeSet<Name>,
}

impl NestBuilder {
    pub fn finish(&mut self) -> Result<SourceNest> {
        let (mut body, is_in_routine) = (std::mem::take(&mut self.block), self.name.is_some());
        let auxiliary = self.symbols.iter().filter(|it| it.is_auxiliary(is_in_routine)).map(|it| it.name);
        without_unread(&mut body, &auxiliary.gather())?;
        if body.is_empty() {
            return Err(Diagnostic::error(Span::NONE, "there is no loop nest here"));
        }
        let flat = if self.keeps_axes { Vec::new() } else { self.find_rows(&mut body) };
        if self.settles_shapes {
            self.settle_lengths(&mut body, &flat);
        }
        let irregularities = self.irregularities(&mut body);
        inline_conditions(&mut body);
        let (parallel, shared, warnings) = self.judge_parallel_loops(&body);
        let mut mentions = Mentions::default();
        mentions.add(&body);
        mentions.set.extend(self.symbols.iter().filter(|it| it.is_kept).map(|it| it.name));

        mentions.read.extend(self.assumed.vars().into_iter().map(|name| (name, Span::NONE)));
        for symbol in &self.symbols {
            if mentions.has(&symbol.name) {
                symbol.shape.iter().flatten().flatten().for_each(|length| mentions.add_reads(length));
            }
        }
        let used = self.symbols.iter().filter(|symbol| mentions.has(&symbol.name));
        let mut variables: Vec<_> =
            used.map(|it| it.declared(is_in_routine, self.indices.contains_key(&it.name))).collect();
        let names = self.final_names(&variables, &mentions);
        let rename = |name: &Name| *names.get(name).unwrap_or(name);
        for variable in &mut variables {
            variable.name = rename(&variable.name);
            variable.shape.iter_mut().flatten().try_for_each(|length| rename_in(length, &rename))?;
        }
        rename_block(&mut body, &rename)?;
        Ok(SourceNest {
            name: self.name,
            variables,
            assumptions: self.assumed.renamed(&rename),
            body,
            warnings,
            irregularities,
            parallel: parallel
                .into_iter()
                .map(|it| ParallelLoop { counters: it.counters.iter().map(rename).collect(), ..it })
                .collect(),
            shared: shared.iter().map(rename).collect(),
            is_column_major: false,
            ids: BTreeMap::new(),
            tags: Vec::new(),
            heading: None,
        })
    }

    /// Arguments choose first, since they correspond to another kernel's by name. Temporaries choose last.
    fn final_names(&self, variables: &[NestVariable], mentions: &Mentions) -> BTreeMap<Name, Name> {
        let is_scratch: BTreeMap<Name, bool> =
            variables.iter().map(|it| (it.name, it.visibility == Visibility::Scratch)).gather();
        let (mut names, mut taken) = (BTreeMap::new(), BTreeSet::new());
        for turn in [Some(&false), None, Some(&true)] {
            for (name, wanted) in
                self.names.iter().filter(|(name, _)| is_scratch.get(name) == turn && mentions.has(name))
            {
                let is_data = turn == Some(&false) && !self.indices.contains_key(name);
                let reserved = if is_data { KEYWORDS } else { RESERVED };
                let suffix = if reserved.split(' ').any(|word| wanted == word) { "_" } else { "" };
                let chosen = Name::fresh(&format!("{wanted}{suffix}"), |name| taken.contains(name));
                taken.insert(chosen);
                names.insert(*name, chosen);
            }
        }
        names
    }
}

/// Drops the assignments to those of `auxiliary` that nothing reads, and the loops and branches that this leaves empty.
fn without_unread(body: &mut Vec<Construct>, auxiliary: &BTreeSet<Name>) -> Result<()> {
    loop {
        budget::check()?;
        let mut mentions = Mentions::default();
        mentions.add(body);
        if !prune(body, auxiliary, &mentions) {
            return Ok(());
        }
    }
}

/// Says whether it has dropped anything.
fn prune(block: &mut Vec<Construct>, auxiliary: &BTreeSet<Name>, mentions: &Mentions) -> bool {
    let (before, mut changed) = (block.len(), false);
    block.retain_mut(|construct| match &mut construct.kind {
        ConstructKind::Assign { target, .. } => {
            !target.as_var().is_some_and(|name| auxiliary.contains(name) && !mentions.read.contains_key(name))
        }
        ConstructKind::Keep { name, .. } => mentions.read.contains_key(name),
        ConstructKind::Call { .. } => true,
        ConstructKind::Loop { body, .. } => {
            changed |= prune(body, auxiliary, mentions);
            !body.is_empty()
        }
        ConstructKind::Branch { condition, then, otherwise } => {
            changed |= prune(then, auxiliary, mentions) | prune(otherwise, auxiliary, mentions);
            if then.is_empty() {
                (*condition, *then) = (negation(condition), std::mem::take(otherwise));
            }
            !then.is_empty()
        }
    });
    changed || block.len() < before
}

impl Mentions {
    fn has(&self, name: &Name) -> bool {
        self.read.contains_key(name) || self.set.contains(name)
    }

    fn add(&mut self, block: &[Construct]) {
        for Construct { kind, span, .. } in block {
            match kind {
                ConstructKind::Assign { target, value } => {
                    self.set.extend(target.variable());
                    target.children().into_iter().chain([value]).for_each(|expr| self.add_reads(expr));
                }
                ConstructKind::Keep { value, .. } => self.add_reads(value),
                ConstructKind::Call { targets, value } => {
                    targets.iter().chain([value]).for_each(|expr| self.add_reads(expr))
                }
                ConstructKind::Loop { counter, domain, body } => {
                    self.set.insert(*counter);
                    self.read.extend(domain.vars().into_iter().map(|name| (name, *span)));
                    self.add(body);
                }
                ConstructKind::Branch { condition, then, otherwise } => {
                    self.add_reads(condition);
                    self.add(then);
                    self.add(otherwise);
                }
            }
        }
    }

    fn add_reads(&mut self, expr: &Expr) {
        expr.walk(&mut |part| {
            if let Some(name) = part.variable() {
                self.read.entry(*name).or_insert(part.span);
            }
        });
    }
}

fn rename_block(block: &mut [Construct], rename: &impl Fn(&Name) -> Name) -> Result<()> {
    for Construct { kind, .. } in block {
        kind.exprs_mut().into_iter().try_for_each(|expr| rename_in(expr, rename))?;
        match kind {
            ConstructKind::Assign { .. } | ConstructKind::Call { .. } => {}
            ConstructKind::Keep { name, .. } => *name = rename(name),
            ConstructKind::Loop { counter, domain, body } => {
                (*counter, *domain) = (rename(counter), domain.renamed(rename));
                rename_block(body, rename)?;
            }
            ConstructKind::Branch { then, otherwise, .. } => {
                rename_block(then, rename).and(rename_block(otherwise, rename))?
            }
        }
    }
    Ok(())
}

fn rename_in(expr: &mut Expr, rename: &impl Fn(&Name) -> Name) -> Result<()> {
    *expr = expr.substitute(&|name| Some(Expr::var(rename(name))))?;
    Ok(())
}
