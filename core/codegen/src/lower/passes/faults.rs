//! Getting a run's first fault to the host. Without groups, the tests note it straight in the buffer. A GPU's
//! work-item keeps its note to itself, and adds it to the buffer at its end unless an earlier work-item has.

use base::{Name, Span};
use ir::AtomicOp;
use ir::kernel::{BinaryOp, Dtype, Space};
use ir::schedule::{group_var, local_var};
use ir::typed::{Place, Term, TermKind};

use super::Setting;
use crate::program::{Allocation, Contents, FaultLog, Global, Program, Routine, Sharing, Stmt};
use crate::terms::integer::{add, index, int, load, test, times, var};

/// Gives a routine that has tests the buffer of faults, and on a GPU the code that writes to it.
pub(super) fn report(routine: &mut Routine, log: &FaultLog, setting: &Setting) {
    let mut stored = Vec::new();
    Stmt::walk(&routine.body, &mut |stmt| stored.extend(stmt.stored().map(|(place, _)| place)));
    let words = (FaultLog::TEST..log.width).map(|at| FaultLog::noted(setting.target, at));
    let note: Vec<Place> = words.take_while(|word| stored.contains(&word)).collect();
    let Some(number) = note.first() else { return };
    let buffer = Allocation::new(FaultLog::buffer(), Space::Global, Dtype::I32);
    if !setting.target.abilities().has_groups {
        return routine.bindings.push(buffer);
    }
    routine.bindings.push(Allocation { sharing: Sharing::Atomic, ..buffer });
    routine
        .temporaries
        .extend(note.iter().map(|word| Allocation::new(word.variable, Space::Private, Dtype::I32)));
    routine.scalars.push((FaultLog::dispatch(), Dtype::I32));

    let span = Span::NONE;
    let [item, best, slot] = ["item", "best", "slot"].map(|stem| setting.numbering.fresh(stem));
    let fetch = |at: usize, operation, operand, result: Name| {
        let place = FaultLog::word(int(at as i64));
        Stmt::Fetch { place, operation, operand, result: Some(result), span }
    };
    let start = add(&times(&int(log.width as i64), &var(&slot)), &int(FaultLog::RECORDS as i64));
    let words = [var(&FaultLog::dispatch()), var(&item)].into_iter().chain(note.iter().cloned().map(load));
    let record = (0..).zip(words).map(|(at, value)| Stmt::Store {
        place: FaultLog::word(add(&start, &int(at))),
        value,
        span,
    });
    let has_room = test(BinaryOp::Lt, var(&slot), int(FaultLog::CAPACITY as i64));
    let mut append = vec![fetch(FaultLog::COUNT, AtomicOp::Add, int(1), slot)];
    append.extend(Stmt::when(has_room, record.collect(), span));

    let rank = index(TermKind::Binary(BinaryOp::Sub, int(i32::MAX.into()), var(&item)));
    let mut report = vec![
        Stmt::Comment("Report the fault, unless an earlier work-item has."),
        Stmt::Let { name: item, value: position(routine), span },
        fetch(FaultLog::BEST, AtomicOp::Max, rank.clone(), best),
    ];
    report.extend(Stmt::when(test(BinaryOp::Lt, var(&best), rank), append, span));
    routine.body.extend(Stmt::when(test(BinaryOp::Ne, load(number.clone()), int(0)), report, span));
    routine.body.splice(..0, note.into_iter().map(|place| Stmt::Store { place, value: int(0), span }));
}

/// What starts a group on a thread, if the routine has tests: it notes which group this is, until there is a fault.
pub(super) fn group_mark(routine: &Routine) -> Vec<Stmt> {
    if routine.dealing.is_none() || routine.bindings.iter().all(|it| it.name != FaultLog::buffer()) {
        return Vec::new();
    }
    let (word, span) = (|at: usize| FaultLog::word(int(at as i64)), Span::NONE);
    let mark =
        Stmt::Store { place: word(FaultLog::RECORDS + FaultLog::ITEM), value: position(routine), span };
    Stmt::when(test(BinaryOp::Eq, load(word(FaultLog::COUNT)), int(0)), vec![mark], span)
}

/// Adds the buffer of faults to a program if some routine uses it, and otherwise drops the log.
pub fn declare(program: &mut Program) {
    let mut bindings = program.routines.iter().flat_map(|routine| &routine.bindings);
    let name = FaultLog::buffer();
    if bindings.any(|binding| binding.name == name) {
        program.globals.push(Global { name, dtype: Dtype::I32, contents: Contents::Faults });
    } else {
        program.faults = None;
    }
}

/// The work-item's place in the order in which a CPU would run them all, cut to 30 bits.
fn position(routine: &Routine) -> Term {
    let items = routine.local.iter().enumerate().map(|(axis, &size)| (local_var(axis), int(size.into())));
    let groups = routine.groups.iter().enumerate().map(|(axis, count)| (group_var(axis), count.clone()));
    let axes: Vec<_> = items.chain(groups).collect();
    let whole = axes.iter().rev().fold(int(0), |outer, (name, count)| add(&times(count, &outer), &var(name)));
    let whole = if whole.is_signed_arithmetic() { whole.wrapping() } else { whole };
    index(TermKind::Binary(BinaryOp::BitAnd, whole, int((1 << 30) - 1)))
}
