//! Work-groups as loops. The loops over a group's work-items are split at each barrier, and a private
//! value that lives across one gets a slot for each work-item.

use std::collections::BTreeSet;

use base::{Name, Span};
use ir::kernel::Space;
use ir::schedule::{group_var, local_var};
use ir::typed::{Index, Place, Term, TermKind};

use super::integer::{Sum, add, int, times, var};
use super::program::{Hint, Launch, Memory, Stmt};

/// `spans` gives where the script put an iname on an axis.
pub fn into_loops(launch: &mut Launch, spans: &dyn Fn(&Name) -> Span) {
    let local = std::mem::take(&mut launch.local);
    let mut regions = Vec::new();
    survey(&launch.body, false, &mut regions);

    let items = local.iter().fold(1, |items: u32, size| items.saturating_mul(*size));
    let mut slotted = Vec::new();
    for memory in &mut launch.temporaries {
        let lifetime: usize = regions
            .iter()
            .filter(|region| region.uses.contains(&memory.name))
            .map(|region| region.weight(memory))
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

    let mut body = Splitter { local: &local, slotted, spans }.block(std::mem::take(&mut launch.body));
    for (axis, count) in std::mem::take(&mut launch.groups).into_iter().enumerate() {
        body = counted(group_var(axis), count, Hint::Groups, body, spans);
    }
    launch.body = body;
}

fn counted(var: Name, end: Term, hint: Hint, body: Vec<Stmt>, spans: &dyn Fn(&Name) -> Span) -> Vec<Stmt> {
    vec![Stmt::For { span: spans(&var), var, start: int(0), end, step: 1, hint, body }]
}

/// A run of statements between barriers, or the head of a loop or an `if` that holds one.
struct Region<'a> {
    body: &'a [Stmt],
    uses: BTreeSet<Name>,
    repeats: bool,
}

impl Region<'_> {
    /// A region that repeats counts twice, unless it starts afresh with the variable each time.
    fn weight(&self, memory: &Memory) -> usize {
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
                && only.blocks().iter().all(|block| is_set_first(block, name))
        }
        (first, _) => first.is_none(),
    }
}

fn uses(body: &[Stmt]) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    Stmt::walk_places(body, &mut |place, _, _| names.extend([place.variable]));
    names
}

fn survey<'a>(body: &'a [Stmt], repeats: bool, regions: &mut Vec<Region<'a>>) {
    for run in body.chunk_by(|a, b| !a.has_barrier() && !b.has_barrier()) {
        match run {
            [holder] if holder.has_barrier() => {
                let head: Vec<Stmt> = holder
                    .terms()
                    .into_iter()
                    .map(|value| Stmt::Let { name: "head".into(), value: value.clone(), span: Span::NONE })
                    .collect();
                regions.push(Region { body: &[], uses: uses(&head), repeats });
                for block in holder.blocks() {
                    survey(block, repeats || matches!(holder, Stmt::For { .. }), regions);
                }
            }
            _ => regions.push(Region { body: run, uses: uses(run), repeats }),
        }
    }
}

struct Splitter<'a> {
    local: &'a [u32],
    /// The private temporaries that have a slot for each work-item, and the length of one slot.
    slotted: Vec<(Name, u32)>,
    spans: &'a dyn Fn(&Name) -> Span,
}

impl Splitter<'_> {
    fn block(&self, body: Vec<Stmt>) -> Vec<Stmt> {
        let (mut split, mut region) = (Vec::new(), Vec::new());
        for mut stmt in body {
            if !stmt.has_barrier() {
                region.push(stmt);
                continue;
            }
            split.extend(self.for_each_item(std::mem::take(&mut region)));
            if matches!(stmt, Stmt::Barrier { .. }) {
                split.push(Stmt::Comment("Barrier: every work-item has come this far."));
            } else {
                // What decides the way around a barrier is the same in every slot.
                stmt.map_terms(&mut |term| self.term(term, &int(0)));
                stmt.blocks_mut().into_iter().for_each(|block| *block = self.block(std::mem::take(block)));
                split.push(stmt);
            }
        }
        split.extend(self.for_each_item(region));
        split
    }

    fn for_each_item(&self, mut region: Vec<Stmt>) -> Vec<Stmt> {
        if region.iter().all(|stmt| matches!(stmt, Stmt::Comment(_))) {
            return region;
        }
        let axes = || self.local.iter().enumerate().map(|(axis, &size)| (local_var(axis), int(size.into())));
        let item =
            axes().rev().fold(int(0), |item, (position, size)| add(&times(&size, &item), &var(&position)));
        if !self.slotted.is_empty() {
            self.in_slots(&mut region, &item);
        }
        axes().fold(region, |body, (position, size)| counted(position, size, Hint::None, body, self.spans))
    }

    fn in_slots(&self, body: &mut [Stmt], item: &Term) {
        for stmt in body {
            stmt.map_terms(&mut |term| self.term(term, item));
            stmt.blocks_mut().into_iter().for_each(|block| self.in_slots(block, item));
            if let Stmt::Store { place, .. } = stmt {
                *place = self.place(place, item);
            }
        }
    }

    fn term(&self, term: &Term, item: &Term) -> Term {
        let term = term.map(&mut |child| self.term(child, item));
        match term.kind() {
            TermKind::Load(place) => {
                Term::new(TermKind::Load(self.place(place, item)), term.dtype.clone(), term.span)
            }
            _ => term,
        }
    }

    fn place(&self, place: &Place, item: &Term) -> Place {
        let Some((_, length)) = self.slotted.iter().find(|(name, _)| *name == place.variable) else {
            return place.clone();
        };
        let slot = Sum::default().plus(item, *length as i32);
        Place {
            index: Index::Flat(
                place.index.terms().into_iter().fold(slot, |sum, offset| sum.plus(offset, 1)).term(),
            ),
            ..place.clone()
        }
    }
}
