//! Local temporaries that stay within subgroups become registers, which other work-items read by shuffles.
//!
//! A group has a fixed size, so each access is worked out for each of its work-items. An element then lives in a
//! register of the one that writes it. A shuffle must be made by all, so it moves up to where the whole group agrees.
//! It passes no barrier on the way, and between two barriers nobody writes what another work-item reads.

use std::collections::BTreeMap;

use base::{Diagnostic, Name, Span, budget};
use ir::kernel::{BinaryOp, Dtype, Scalar, Space};
use ir::schedule::{SUBGROUP, local_var};
use ir::typed::{Index, Place, Term, TermKind};

use super::Setting;
use crate::lower::Numbering;
use crate::program::{Allocation, Routine, Stmt};
use crate::terms::fold::made;
use crate::terms::integer::{add, index, int, substituted, test};

/// The error says why a temporary stays in memory.
type Outcome<T> = Result<T, &'static str>;

pub(super) fn into_registers(routine: &mut Routine, setting: &Setting, notes: &mut Vec<Diagnostic>) {
    let is_shuffled = |array: &&Allocation| {
        setting.kernel.variable(&array.name).and_then(|it| it.temporary()).is_some_and(|it| it.is_shuffled)
    };
    let arrays: Vec<Allocation> = routine.temporaries.iter().filter(is_shuffled).cloned().collect();
    let mut left = arrays.len();
    for array in &arrays {
        // The rows of a matrix unit may be in registers already.
        match if array.space == Space::Local { promote(routine, array, setting.numbering) } else { Ok(()) } {
            Ok(()) => left -= 1,
            Err(why) => notes.push(Diagnostic::note(
                array.span,
                format!("`{}` stays in local memory, as {why}", array.name),
            )),
        }
    }
    if left == 0 && !arrays.is_empty() {
        drop_narrow_barriers(&mut routine.body);
    }
}

fn drop_narrow_barriers(body: &mut Vec<Stmt>) {
    body.retain(|stmt| !matches!(stmt, Stmt::Barrier { is_narrow: true, .. }));
    body.iter_mut().flat_map(Stmt::blocks_mut).for_each(drop_narrow_barriers);
}

fn promote(routine: &mut Routine, array: &Allocation, numbering: &Numbering) -> Outcome<()> {
    let mut is_tile = false;
    Stmt::walk(&routine.body, &mut |stmt| {
        is_tile |=
            matches!(stmt, Stmt::Unit { operands, .. } if operands.iter().any(|it| it.loads(&array.name)))
    });
    if is_tile {
        return Err("a matrix unit reads it there");
    }
    let scalar =
        array.dtype.as_scalar().filter(|it| !it.is_complex()).ok_or("its elements have several parts")?;
    let carrier = match scalar.bytes() {
        4.. => scalar,
        _ if scalar.is_float() => Scalar::F32,
        _ => Scalar::I32,
    };
    let mut lanes = Lanes {
        array,
        carrier: carrier.into(),
        local: &routine.local,
        item: routine.item(),
        numbering,
        homes: BTreeMap::new(),
        registers: Vec::new(),
    };
    let all = Vec::from_iter(0..routine.items().into());
    let mut body = routine.body.clone();
    Stmt::walk_mut(&mut body, &mut |stmt| lanes.open_single_pass(stmt, &all));
    lanes.find_owners(&body, &all)?;
    lanes.number_registers();
    lanes.together(&mut body, &all)?;
    let registers = lanes.registers;
    routine.body = body;
    routine.temporaries.retain(|it| it.name != array.name);
    routine
        .temporaries
        .extend(registers.into_iter().map(|name| Allocation::new(name, Space::Private, scalar.into())));
    Ok(())
}

struct Lanes<'a> {
    array: &'a Allocation,
    /// The type in which an element is shuffled.
    carrier: Dtype,
    local: &'a [u32],
    /// A work-item's number within its group.
    item: Term,
    numbering: &'a Numbering,
    /// For each element that is written, its work-item and which of that one's registers holds it.
    homes: BTreeMap<i64, (i64, usize)>,
    registers: Vec<Name>,
}

/// The shuffles for one statement that the whole group reaches.
struct Fetches {
    /// Those made earlier in its block whose registers have not changed since, and then its own.
    made: Vec<Stmt>,
    /// A work-item may change its own register within the statement before it reads it.
    may_be_stale: bool,
    span: Span,
}

impl Lanes<'_> {
    /// Makes an `if` of a loop through which no work-item passes twice, such as that over the new terms of a scan.
    fn open_single_pass(&self, stmt: &mut Stmt, all: &[i64]) {
        let is_used = matches!(stmt, Stmt::For { .. }) && self.uses(stmt).0;
        let Stmt::For { var, start, end, body, span, .. } = stmt else { return };
        let passes = |item: i64| self.value(end, item)?.checked_sub(self.value(start, item)?);
        if is_used && all.iter().all(|&item| passes(item).is_some_and(|count| count <= 1)) {
            Stmt::revise_all(body, &mut |term| {
                substituted(term, &|name| (name == var).then(|| start.clone()))
            });
            let condition = test(BinaryOp::Lt, start.clone(), end.clone());
            *stmt = Stmt::If { condition, then: std::mem::take(body), otherwise: Vec::new(), span: *span };
        }
    }

    fn find_owners(&mut self, body: &[Stmt], items: &[i64]) -> Outcome<()> {
        for stmt in body {
            if !self.uses(stmt).1 {
                continue;
            }
            if let Some((place, value)) = stmt.stored() {
                for (item, element) in self.elements(place, &value.dtype, items)? {
                    if self.homes.entry(element).or_insert((item, 0)).0 != item {
                        return Err("more than one work-item writes the same element");
                    }
                }
            }
            for (at, block) in stmt.blocks().enumerate() {
                self.find_owners(block, &self.entering(stmt, at, items))?;
            }
        }
        Ok(())
    }

    fn number_registers(&mut self) {
        let mut counts = BTreeMap::new();
        for (item, register) in self.homes.values_mut() {
            let count = counts.entry(*item).or_insert(0);
            *register = std::mem::replace(count, *count + 1);
        }
        let (name, count) = (self.array.name, counts.into_values().max().unwrap_or(1));
        self.registers =
            (0..count).map(|at| if at == 0 { name } else { Name::new(format!("{name}.{at}")) }).collect();
    }

    /// Rewrites a block that all the work-items of a group run, or none.
    fn together(&self, body: &mut Vec<Stmt>, all: &[i64]) -> Outcome<()> {
        let mut made = Vec::new();
        for mut stmt in std::mem::take(body) {
            let (is_used, is_written) = self.uses(&stmt);
            if is_used {
                let (known, is_compound) = (made.len(), stmt.blocks().next().is_some());
                let mut fetches =
                    Fetches { made, may_be_stale: is_written && is_compound, span: stmt.span() };
                if stmt.has_barrier() {
                    self.rewrite(&mut stmt, all, &mut fetches)?;
                    stmt.blocks_mut().try_for_each(|block| self.together(block, all))?;
                } else {
                    self.apart(&mut stmt, all, &mut fetches)?;
                }
                body.extend_from_slice(&fetches.made[known..]);
                made = if is_written { Vec::new() } else { fetches.made };
            }
            body.push(stmt);
        }
        Ok(())
    }

    /// Rewrites a statement that at most these work-items run.
    fn apart(&self, stmt: &mut Stmt, items: &[i64], fetches: &mut Fetches) -> Outcome<()> {
        if !self.uses(stmt).0 {
            return Ok(());
        }
        let entering = [0, 1].map(|at| self.entering(stmt, at, items));
        self.rewrite(stmt, items, fetches)?;
        for (block, items) in stmt.blocks_mut().zip(entering) {
            block.iter_mut().try_for_each(|inner| self.apart(inner, &items, fetches))?;
        }
        Ok(())
    }

    /// Rewrites the statement's own accesses.
    fn rewrite(&self, stmt: &mut Stmt, items: &[i64], fetches: &mut Fetches) -> Outcome<()> {
        let name = self.array.name;
        let is_plain =
            matches!(stmt, Stmt::Store { .. } | Stmt::Let { .. } | Stmt::If { .. } | Stmt::For { .. });
        let is_target = stmt.stored().is_some_and(|(place, _)| place.variable == name);
        if !is_plain && (is_target || stmt.stored().is_none()) {
            return Err("an instruction needs it there");
        }
        let mut outcome = Ok(());
        stmt.revise(&mut |term| self.term(term, items, fetches, &mut outcome));
        if let (Stmt::Store { place, value, .. }, true) = (stmt, is_target) {
            *place = self.sources(place, &value.dtype, items)?.0;
        }
        outcome
    }

    fn term(
        &self,
        term: &Term,
        items: &[i64],
        fetches: &mut Fetches,
        outcome: &mut Outcome<()>,
    ) -> Option<Term> {
        match term.kind() {
            TermKind::Load(place) if place.variable == self.array.name => {
                self.load(place, &term.dtype, items, fetches).inspect_err(|why| *outcome = Err(why)).ok()
            }
            _ => term.revised(&mut |child| self.term(child, items, fetches, outcome)),
        }
    }

    fn load(&self, place: &Place, dtype: &Dtype, items: &[i64], fetches: &mut Fetches) -> Outcome<Term> {
        let (register, pairs) = self.sources(place, dtype, items)?;
        let own = made(TermKind::Load(register), dtype.clone());
        let farthest = pairs.iter().fold(0, |bits, (item, source)| bits | (item ^ source));
        if farthest == 0 {
            return Ok(own);
        }
        let from = self.formula(&pairs, place).ok_or("its readers and writers pair up in no regular way")?;
        let (sent, needed) = (own.cast(&self.carrier), (farthest as u32 + 1).next_power_of_two());
        let earlier = fetches.made.iter().find_map(|stmt| match stmt {
            Stmt::Shuffle { name, value, source, width, .. } => {
                (*value == sent && *source == from && *width >= needed).then_some(*name)
            }
            _ => None,
        });
        let name = earlier.unwrap_or_else(|| {
            let (name, span) = (self.numbering.fresh("other"), fetches.span);
            fetches.made.push(Stmt::Shuffle { name, value: sent, source: from.clone(), width: needed, span });
            name
        });
        let other = made(TermKind::Var(name), self.carrier.clone()).cast(dtype);
        if !fetches.may_be_stale || pairs.iter().all(|(item, source)| item != source) {
            return Ok(other);
        }
        let condition = test(BinaryOp::Eq, from, self.item.clone());
        Ok(made(TermKind::If { condition, then: own, otherwise: other }, dtype.clone()))
    }

    /// The register that an access means, and for each work-item the one whose register that is. Scheduling has proved
    /// that no access reaches what another subgroup writes, so a work-item that seems to is left out.
    fn sources(&self, place: &Place, dtype: &Dtype, items: &[i64]) -> Outcome<(Place, Vec<(i64, i64)>)> {
        let (mut chosen, mut pairs) = (None, Vec::new());
        for (item, element) in self.elements(place, dtype, items)? {
            let home = self.homes.get(&element).filter(|(source, _)| (item ^ source) < SUBGROUP.into());
            let Some(&(source, register)) = home else { continue };
            if *chosen.get_or_insert(register) != register {
                return Err("one access means different registers in different work-items");
            }
            pairs.push((item, source));
        }
        Ok((Place::new(self.registers[chosen.unwrap_or(0)], Index::Axes(Vec::new())), pairs))
    }

    /// A term that gives each work-item its source: the one at a fixed distance, the one that differs in fixed bits, or
    /// the one that the index names.
    fn formula(&self, pairs: &[(i64, i64)], place: &Place) -> Option<Term> {
        let &(first, its_source) = pairs.first()?;
        let kept = !pairs.iter().fold(0, |bits, (item, source)| bits | (item ^ source ^ first ^ its_source));
        let on_bits = |op, term: Term, bits: i64, neutral: i64| {
            if bits == neutral { term } else { index(TermKind::Binary(op, term, int(bits))) }
        };
        let masked = on_bits(BinaryOp::BitAnd, self.item.clone(), kept, -1);
        let flipped = on_bits(BinaryOp::BitXor, masked, its_source ^ first & kept, 0);
        let mut candidates = [add(&self.item, &int(its_source - first)), flipped].into_iter();
        let fits = |term: &Term| pairs.iter().all(|&(item, source)| self.value(term, item) == Some(source));
        candidates.find(fits).or_else(|| place.index.terms().into_iter().find(|it| fits(it)).cloned())
    }

    /// The element that each of these work-items means.
    fn elements(&self, place: &Place, dtype: &Dtype, items: &[i64]) -> Outcome<Vec<(i64, i64)>> {
        let (Index::Flat(offset), true) = (&place.index, *dtype == self.array.dtype) else {
            return Err("it is used as vectors");
        };
        let elements =
            items.iter().map(|&item| Some((item, self.value(offset, item)?))).collect::<Option<_>>();
        elements.ok_or("an index depends on data, or on a loop that is not unrolled")
    }

    /// Those of the work-items that may enter a statement's block with this number.
    fn entering(&self, stmt: &Stmt, block: usize, items: &[i64]) -> Vec<i64> {
        let Stmt::If { condition, .. } = stmt else { return items.to_vec() };
        items.iter().copied().filter(|&item| self.value(condition, item) != Some(block as i64)).collect()
    }

    /// The value of an index or a condition for one work-item, if that alone settles it.
    fn value(&self, term: &Term, item: i64) -> Option<i64> {
        budget::affords(1).then_some(())?;
        if let TermKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) = term.kind() {
            let (decisive, values) =
                (Some((*op == BinaryOp::Or).into()), [left, right].map(|it| self.value(it, item)));
            return if values.contains(&decisive) { decisive } else { values[0].and(values[1]) };
        }
        // Another type may wrap.
        (!term.any(&|part| part.dtype != Dtype::I32 && part.dtype != Dtype::BOOL)).then_some(())?;
        term.eval(&|name| {
            let axis = (0..self.local.len()).find(|&axis| local_var(axis) == *name)?;
            let below: u32 = self.local[..axis].iter().product();
            Some(item / i64::from(below) % i64::from(self.local[axis]))
        })
    }

    /// Whether a statement, or one inside it, has an access to the temporary, and whether it has a store.
    fn uses(&self, stmt: &Stmt) -> (bool, bool) {
        let mut found = (false, false);
        Stmt::walk_places(std::slice::from_ref(stmt), &mut |place, _, is_store| {
            if place.variable == self.array.name {
                found = (true, found.1 || is_store);
            }
        });
        found
    }
}
