//! One routine for the launches of a [`Chain`], and a small one before it that marks their messages as unwritten.
//!
//! No device promises to start groups in the order of their ids, so each takes a ticket, which is its turn.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, Dtype, Scalar, Space, Turn};
use ir::schedule::{Chain, group_var, local_var};
use ir::typed::{Index, Math, Place, TermKind};

use super::Lowering;
use crate::program::{Allocation, Contents, Global, HostStep, Program, Routine, Sharing, Stmt};
use crate::terms::fold::literal;
use crate::terms::integer::{add, index, int, load, math, substituted, test, times, var};

/// The work-items in a group that clears messages.
const CLEARERS: u32 = 256;
const SPAN: Span = Span::NONE;

impl Lowering<'_> {
    pub(super) fn join_launches(&self, program: &mut Program, chain: &Chain) -> Result<()> {
        let is_first = |routine: &Routine| chain.links.first().is_some_and(|(name, _)| *name == routine.name);
        let first = program.routines.iter().position(is_first);
        let first = first.ok_or_else(|| Diagnostic::internal("a chain has lost its launches"))?;
        let parts = first..first + chain.links.len();
        let joint = self.joint(&program.routines[parts.clone()], chain);
        program.routines.splice(parts.clone(), [self.clearing(&joint, &chain.messages)?, joint]);
        program
            .host
            .retain(|step| !matches!(step, HostStep::Launch(at) if (first + 2..parts.end).contains(at)));
        renumber(&mut program.host, parts.end, first + 2);
        for global in program.globals.iter_mut().filter(|it| chain.messages.contains(&it.name)) {
            global.dtype = Dtype::Vector(Scalar::U32, 2);
        }
        program.globals.push(Global {
            name: tickets().variable,
            dtype: Dtype::I32,
            contents: Contents::Counter,
        });
        Ok(())
    }

    fn joint(&self, parts: &[Routine], chain: &Chain) -> Routine {
        let turn = self.numbering.fresh("turn");
        let mut joint = Routine { groups: Vec::new(), body: Vec::new(), ..parts[0].clone() };
        let mut count = int(0);
        self.take_ticket(&mut joint, turn);
        for (at, (part, (_, Turn { scale, shift, .. }))) in parts.iter().zip(&chain.links).enumerate() {
            let end = add(&times(&int(*scale), &part.groups[0]), &int(shift - scale + 1));
            count = if at == 0 { end.clone() } else { math(Math::Max, count, end.clone()) };
            let (group, since) = (self.numbering.fresh("group"), add(&var(&turn), &int(-shift)));
            let mut condition = test(BinaryOp::Lt, var(&turn), end);
            if *shift > 0 {
                condition = test(BinaryOp::And, test(BinaryOp::Ge, var(&turn), int(*shift)), condition);
            }
            let mut value = since.clone();
            if *scale > 1 {
                let is_due = test(BinaryOp::Eq, math(Math::Remainder, since.clone(), int(*scale)), int(0));
                (condition, value) =
                    (test(BinaryOp::And, condition, is_due), math(Math::Quotient, since, int(*scale)));
            }
            let mut body = part.body.clone();
            Stmt::revise_all(&mut body, &mut |term| {
                substituted(term, &|name| (*name == group_var(0)).then(|| var(&group)))
            });
            body.insert(0, Stmt::Let { name: group, value, span: SPAN });
            // A work-item must not wait for one of its own group that has yet to write.
            joint.body.extend((at > 0).then(barrier));
            joint.body.extend(Stmt::when(condition, body, SPAN));
            merge(&mut joint.bindings, &part.bindings);
            merge(&mut joint.temporaries, &part.temporaries);
        }
        for binding in joint.bindings.iter_mut().filter(|it| chain.messages.contains(&it.name)) {
            binding.sharing = Sharing::Message;
        }
        Routine { groups: vec![count], ..joint }
    }

    /// The first work-item takes the ticket, and hands it to its group.
    fn take_ticket(&self, routine: &mut Routine, turn: Name) {
        let (taken, demands_uniformity) =
            (self.numbering.fresh("taken"), self.target.abilities().demands_uniformity);
        let cell = Place::new("ticket.".into(), Index::Flat(int(0)));
        let next = index(TermKind::Binary(BinaryOp::Add, var(&Stmt::old()), int(1)));
        let take = vec![
            Stmt::Atomic { place: tickets(), value: next, result: Some(taken), span: SPAN },
            Stmt::Store { place: cell.clone(), value: var(&taken), span: SPAN },
        ];
        routine.body.push(Stmt::Comment("Groups take turns as they start, and wait only for earlier turns."));
        routine.body.extend(Stmt::when(test(BinaryOp::Eq, routine.item(), int(0)), take, SPAN));
        routine.body.extend((!demands_uniformity).then(barrier));
        let sharing = if demands_uniformity { Sharing::Uniform } else { Sharing::Plain };
        routine
            .temporaries
            .push(Allocation { sharing, ..Allocation::new(cell.variable, Space::Local, Dtype::I32) });
        let counter = Allocation::new(tickets().variable, Space::Global, Dtype::I32);
        routine.bindings.push(Allocation { sharing: Sharing::Atomic, ..counter });
        routine.body.push(Stmt::Let { name: turn, value: load(cell), span: SPAN });
    }

    fn clearing(&self, joint: &Routine, messages: &[Name]) -> Result<Routine> {
        let word = add(&times(&int(CLEARERS.into()), &var(&group_var(0))), &var(&local_var(0)));
        let mut arrays = vec![(tickets().variable, int(1))];
        for name in messages {
            let size = self
                .facts(&self.scheduled.kernel.assumptions)
                .formula(&self.variables.strides(name)?.size)?;
            arrays.push((*name, times(&int(2), &size)));
        }
        let mut body =
            vec![Stmt::Comment("What passes between groups takes two words an element, and starts as 0.")];
        let (mut bindings, mut most) = (Vec::new(), int(1));
        for (name, words) in arrays {
            let place = Place::new(name, Index::Flat(word.clone()));
            let store = Stmt::Store { place, value: literal(0, Scalar::U32), span: SPAN };
            body.extend(Stmt::when(test(BinaryOp::Lt, word.clone(), words.clone()), vec![store], SPAN));
            bindings.push(Allocation::new(name, Space::Global, Scalar::U32.into()));
            most = math(Math::Max, most, words);
        }
        let count = math(Math::Quotient, add(&most, &int((CLEARERS - 1).into())), int(CLEARERS.into()));
        let (name, scalars) = (Name::new(format!("{}_clear", joint.name)), joint.scalars.clone());
        let (groups, local) = (vec![count], vec![CLEARERS]);
        Ok(Routine { name, groups, local, dealing: None, bindings, scalars, temporaries: Vec::new(), body })
    }
}

fn tickets() -> Place {
    Place::new("tickets.".into(), Index::Flat(int(0)))
}

fn barrier() -> Stmt {
    Stmt::Barrier { global: false, is_narrow: false, span: SPAN }
}

fn merge(all: &mut Vec<Allocation>, more: &[Allocation]) {
    for new in more {
        match all.iter_mut().find(|it| it.name == new.name) {
            Some(old) if new.sharing != Sharing::Plain => (old.sharing, old.written) = (new.sharing, true),
            Some(old) => old.written |= new.written,
            None => all.push(new.clone()),
        }
    }
}

/// The routines from `old` on are now those from `new` on.
fn renumber(steps: &mut [HostStep], old: usize, new: usize) {
    for step in steps {
        match step {
            HostStep::Launch(at) if *at >= old => *at = *at - old + new,
            HostStep::Launch(_) => {}
            HostStep::Loop { body, .. } => renumber(body, old, new),
        }
    }
}
