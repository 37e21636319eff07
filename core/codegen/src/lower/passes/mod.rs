//! The passes that finish a program for its target. Its abilities choose which of them run.

mod asynchronous;
mod atomics;
mod constants;
mod cpu;
mod faults;
mod hoist;
mod invariant;
mod lacking;
mod lanes;
mod overflow;
mod pool;
mod registers;
mod reuse;
mod room;
mod scopes;
mod shuffles;
mod swizzle;
mod tables;
mod tidy;
mod unaligned;
mod uniform;
mod units;
mod widen;

use std::collections::BTreeSet;

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, budget};
use ir::Target;
use ir::kernel::Kernel;

pub use tidy::tidy;

use super::{Numbering, declare};
use crate::Subgroups;
use crate::program::{FaultLog, LiteralTable, Program, Routine, Stmt};

/// What passes know beyond the routine at hand.
struct Setting<'a> {
    kernel: &'a Kernel,
    target: Target,
    numbering: &'a Numbering,
    /// The tables that stay in the code, and those that have become buffers.
    tables: &'a [LiteralTable],
    buffered: &'a [LiteralTable],
    faults: Option<&'a FaultLog>,
    extends_vectors: bool,
    has_subgroups: bool,
}

pub fn finish(program: &mut Program, kernel: &Kernel, numbering: &Numbering, is_for_run: bool) -> Result<()> {
    let buffered = if is_for_run { tables::into_buffers(program) } else { Vec::new() };
    let (target, tables, faults) = (program.target, &program.tables, program.faults.as_ref());
    let extends_vectors = program.extends_vectors;
    let is_offered = target == Target::Cuda || program.features.subgroups != Subgroups::Absent;
    let has_subgroups = target.abilities().has_groups && is_offered;
    let setting = Setting {
        kernel,
        target,
        numbering,
        tables,
        buffered: &buffered,
        faults,
        extends_vectors,
        has_subgroups,
    };
    let mut read = BTreeSet::new();
    for routine in &mut program.routines {
        read.append(&mut finish_routine(routine, &setting, &mut program.notes)?);
    }
    program.tables.retain(|table| read.contains(&table.name));
    faults::declare(program);
    Ok(())
}

/// Gives the names that the finished routine reads.
fn finish_routine(
    routine: &mut Routine,
    setting: &Setting,
    notes: &mut Vec<Diagnostic>,
) -> Result<BTreeSet<Name>> {
    let (target, can) = (setting.target, setting.target.abilities());

    // These settle how the routine runs, and what it is called with.
    if can.has_matrix_units {
        units::engage(routine, setting)?;
    }
    if let Some(log) = setting.faults {
        faults::report(routine, log, setting);
    }
    if can.demands_uniformity {
        uniform::make_uniform(routine, setting.numbering);
    }
    if setting.has_subgroups {
        shuffles::into_registers(routine, setting, notes);
    }
    if can.has_groups {
        units::synchronize(routine, setting)?;
    } else {
        cpu::into_loops(routine, setting.kernel);
        tidy(&mut routine.body, &|_| false);
        declare::refuse_large(&routine.temporaries)?;
    }
    widen::widen(routine, setting);
    swizzle::apply(routine);
    let used = Stmt::names_read(&routine.body);
    routine.scalars.retain(|(name, _)| used.contains(name));
    tables::bind(routine, setting.buffered, &used);

    // These take out work that the target's compiler would warn of, or would do.
    constants::fold_all(routine, setting);
    let temporaries: BTreeSet<Name> = routine.temporaries.iter().map(|temporary| temporary.name).gather();
    let read = tidy(&mut routine.body, &|name| temporaries.contains(name));
    routine.temporaries.retain(|temporary| read.contains(&temporary.name));
    if !can.optimizes {
        invariant::hoist(&mut routine.body);
    }
    if !can.optimizes || setting.extends_vectors {
        reuse::share_loads(&mut routine.body, can, 0);
    }

    // These leave only operations that the target has.
    if !can.has_lazy_choice || can.deepest_term.is_some() {
        hoist::into_statements(routine, can);
    }
    atomics::choose(routine, can)?;
    if !setting.extends_vectors {
        lanes::split(&mut routine.body, target);
    }
    if !can.wraps {
        overflow::wrap(&mut routine.body);
    }
    lacking::replace(&mut routine.body, target);

    // These settle where variables live, and how they are reached.
    if !can.optimizes {
        registers::assign(routine);
    }
    if can.has_unaligned_vectors {
        unaligned::join(routine, setting.tables);
    }
    if target.is_text() {
        scopes::declare_late(routine);
    }
    if can.has_async_copies {
        asynchronous::start_copies(routine, target, notes);
    }
    if let Some(most) = can.declared_local_bytes {
        pool::gather(routine, most, target);
    }
    notes.extend(cpu::settle_threads(routine, target));
    if let Some(most) = can.variable_bytes {
        notes.extend(room::make_room(routine, most, target));
    }
    budget::check().map(|()| read)
}
