//! Work-groups as loops. The loops over a group's work-items are split at each barrier, and a private
//! value that lives across one gets a slot for each work-item.

use std::collections::BTreeSet;

use base::{Diagnostic, Name};
use ir::Target;
use ir::kernel::{Kernel, Space};
use ir::schedule::{group_var, local_var};
use ir::typed::{Index, Place, Term, TermKind};

use crate::lower::span_of_axis;
use crate::program::{Allocation, Routine, Stmt, Unrolling};
use crate::terms::fold::made;
use crate::terms::integer::{Sum, add, int, times, var};

/// The most temporaries on a thread's stack. On macOS that has 512 KiB in all.
const MAX_THREAD_BYTES: usize = 256 << 10;

pub fn into_loops(routine: &mut Routine, kernel: &Kernel) {
    let local = std::mem::take(&mut routine.local);
    let mut stretches = Vec::new();
    survey(&routine.body, false, &mut stretches);

    let items = local.iter().fold(1, |items: u32, size| items.saturating_mul(*size));
    let mut slotted = Vec::new();
    for memory in &mut routine.temporaries {
        let lifetime: usize = stretches
            .iter()
            .filter(|stretch| stretch.uses.contains(&memory.name))
            .map(|stretch| stretch.weight(memory))
            .sum();
        if memory.space == Space::Private && items > 1 && lifetime > 1 {
            // A multiple of 4 keeps each slot aligned for vectors.
            let length = memory
                .length
                .map_or(1, |length| if length > 2 { length.next_multiple_of(4) } else { length });
            slotted.push((memory.name, length));
            memory.length = Some(length.saturating_mul(items));
        }
        memory.space = Space::Private;
    }

    let mut body = Splitter { local: &local, slotted, kernel }.block(std::mem::take(&mut routine.body));
    body.splice(..0, super::faults::group_mark(routine));
    for (axis, count) in std::mem::take(&mut routine.groups).into_iter().enumerate() {
        body = counted(group_var(axis), count, body, kernel);
    }
    routine.body = body;
}

/// Keeps a routine on one thread if it has no groups left to share, or if a thread's stack might not hold its
/// temporaries. The latter gets a note.
pub fn settle_threads(routine: &mut Routine, target: Target) -> Option<Diagnostic> {
    routine.dealing = routine.dealing.filter(|_| !routine.group_loops().is_empty());
    let bytes: usize = routine.temporaries.iter().map(|it| it.bytes(target)).sum();
    routine.dealing.take_if(|_| bytes > MAX_THREAD_BYTES)?;
    let Allocation { name, span, .. } = routine.temporaries.iter().max_by_key(|it| it.bytes(target))?;
    let message = format!(
        "with `{name}`, a work-group takes over {} KiB of stack, so in C these groups run on one thread",
        MAX_THREAD_BYTES >> 10
    );
    Some(Diagnostic::note(*span, message).hint("use smaller tiles, or put it in global memory"))
}

fn counted(var: Name, end: Term, body: Vec<Stmt>, kernel: &Kernel) -> Vec<Stmt> {
    let span = span_of_axis(kernel, kernel.tag(&var));
    vec![Stmt::For { var, start: int(0), end, step: 1, unrolling: Unrolling::None, body, span }]
}

/// A run of statements between barriers, or the head of a loop or an `if` that holds one.
struct Stretch<'a> {
    body: &'a [Stmt],
    uses: BTreeSet<Name>,
    repeats: bool,
}

impl Stretch<'_> {
    /// A stretch that repeats counts twice, unless it starts afresh with the variable each time.
    fn weight(&self, memory: &Allocation) -> usize {
        1 + usize::from(self.repeats && (memory.length.is_some() || !is_set_first(self.body, &memory.name)))
    }
}

fn is_set_first(body: &[Stmt], name: &Name) -> bool {
    let mut users = body.iter().filter(|stmt| uses(std::slice::from_ref(stmt)).contains(name));
    match (users.next(), users.next()) {
        (Some(Stmt::Store { place, value, .. }), _) => {
            place.variable == *name && place.path.is_empty() && !value.loads(name)
        }
        (Some(only), None) => {
            !only.terms().iter().any(|term| term.loads(name))
                && only.blocks().all(|block| is_set_first(block, name))
        }
        (first, _) => first.is_none(),
    }
}

fn uses(body: &[Stmt]) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    Stmt::walk_places(body, &mut |place, _, _| names.extend([place.variable]));
    names
}

fn survey<'a>(body: &'a [Stmt], repeats: bool, stretches: &mut Vec<Stretch<'a>>) {
    for run in body.chunk_by(|a, b| !a.has_barrier() && !b.has_barrier()) {
        match run {
            [holder] if holder.has_barrier() => {
                let mut uses = BTreeSet::new();
                holder
                    .terms()
                    .into_iter()
                    .for_each(|term| term.walk(&mut |part| uses.extend(part.name_read())));
                stretches.push(Stretch { body: &[], uses, repeats });
                for block in holder.blocks() {
                    survey(block, repeats || matches!(holder, Stmt::For { .. }), stretches);
                }
            }
            _ => stretches.push(Stretch { body: run, uses: uses(run), repeats }),
        }
    }
}

struct Splitter<'a> {
    local: &'a [u32],
    /// The private temporaries that have a slot for each work-item, and the length of one slot.
    slotted: Vec<(Name, u32)>,
    kernel: &'a Kernel,
}

impl Splitter<'_> {
    fn block(&self, body: Vec<Stmt>) -> Vec<Stmt> {
        let (mut split, mut stretch) = (Vec::new(), Vec::new());
        for mut stmt in body {
            if !stmt.has_barrier() {
                stretch.push(stmt);
                continue;
            }
            split.extend(self.for_each_item(std::mem::take(&mut stretch)));
            if matches!(stmt, Stmt::Barrier { .. }) {
                split.push(Stmt::Comment("Barrier: every work-item has come this far."));
            } else {
                // What decides the way around a barrier is the same in every slot.
                stmt.revise(&mut |term| self.term(term, &int(0)));
                stmt.blocks_mut().for_each(|block| *block = self.block(std::mem::take(block)));
                split.push(stmt);
            }
        }
        split.extend(self.for_each_item(stretch));
        split
    }

    fn for_each_item(&self, mut stretch: Vec<Stmt>) -> Vec<Stmt> {
        if stretch.iter().all(|stmt| matches!(stmt, Stmt::Comment(_))) {
            return stretch;
        }
        let axes = || self.local.iter().enumerate().map(|(axis, &size)| (local_var(axis), int(size.into())));
        let item =
            axes().rev().fold(int(0), |item, (position, size)| add(&times(&size, &item), &var(&position)));
        if !self.slotted.is_empty() {
            Stmt::walk_mut(&mut stretch, &mut |stmt| self.in_slots(stmt, &item));
        }
        axes().fold(stretch, |body, (position, size)| counted(position, size, body, self.kernel))
    }

    fn in_slots(&self, stmt: &mut Stmt, item: &Term) {
        stmt.revise(&mut |term| self.term(term, item));
        if let Stmt::Store { place, .. } = stmt
            && let Some(slot) = self.place(place, item)
        {
            *place = slot;
        }
    }

    fn term(&self, term: &Term, item: &Term) -> Option<Term> {
        let revised = term.revised(&mut |child| self.term(child, item));
        let TermKind::Load(place) = revised.as_ref().unwrap_or(term).kind() else { return revised };
        self.place(place, item).map(|slot| made(TermKind::Load(slot), term.dtype.clone())).or(revised)
    }

    /// The place within the work-item's slot, if its variable has slots.
    fn place(&self, place: &Place, item: &Term) -> Option<Place> {
        let (_, length) = self.slotted.iter().find(|(name, _)| *name == place.variable)?;
        let slot = Sum::default().plus(item, *length as i32);
        let index = place.index.terms().into_iter().fold(slot, |sum, offset| sum.plus(offset, 1));
        Some(Place { index: Index::Flat(index.term()), ..place.clone() })
    }
}
