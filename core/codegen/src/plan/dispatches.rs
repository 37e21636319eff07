//! The dispatches that the host's loops make.

use std::collections::BTreeMap;

use base::sorting::Gathering;
use base::{Cause, Diagnostic, Name, Result, Span};
use ir::schedule::{group_var, local_var};
use ir::typed::{Interval, Term};

use super::{Dispatch, EntryPoint, Workload, batches, input};
use crate::layout::Element;
use crate::program::{FaultLog, HostStep, Program};

/// The most launches, and iterations of host loops, in one run.
const MAX_HOST_STEPS: usize = 200_000;

/// The dispatches of a run in order. Each launch learns from them how long its work-items may run.
pub fn list(run: &dyn Workload, program: &Program, launches: &mut [EntryPoint]) -> Result<Vec<Dispatch>> {
    let mut host = HostLoops {
        run,
        program,
        launches,
        loops: Vec::new(),
        reached: BTreeMap::new(),
        steps: 0,
        counter: FaultLog::dispatch(),
        dispatches: Vec::new(),
    };
    host.unroll(&program.host)?;
    let HostLoops { dispatches, reached, .. } = host;
    let known = |name: &Name| {
        reached.get(name).copied().or_else(|| run.value(name).map(|size| (size.into(), size.into())))
    };
    for (launch, routine) in launches.iter_mut().zip(&program.routines) {
        let items = (0..).zip(launch.local).map(|(axis, size)| (local_var(axis), (0, i128::from(size) - 1)));
        launch.steps = batches::steps(&routine.body, &known, &mut items.gather());
    }
    Ok(dispatches)
}

/// Runs the host's part of a program, and notes the dispatches that it makes.
struct HostLoops<'a> {
    run: &'a dyn Workload,
    program: &'a Program,
    launches: &'a [EntryPoint],
    loops: Vec<(&'a Name, i32)>,
    /// The values that the host's loops and the group axes have taken.
    reached: BTreeMap<Name, Interval>,
    steps: usize,
    /// The scalar that numbers the dispatches.
    counter: Name,
    dispatches: Vec<Dispatch>,
}

impl<'a> HostLoops<'a> {
    fn unroll(&mut self, body: &'a [HostStep]) -> Result<()> {
        self.steps += body.len().max(1);
        if self.steps > MAX_HOST_STEPS {
            let message = format!("at these sizes, the kernel makes more than {MAX_HOST_STEPS} launches");
            let hint = "shorten the loop around the global barrier";
            return Err(Diagnostic::error(Span::NONE, message).because(Cause::Limit).hint(hint));
        }
        for step in body {
            match step {
                HostStep::Launch(launch) => self.dispatch(*launch)?,
                HostStep::Loop { var, start, end, body } => {
                    for value in self.eval(start)?..self.eval(end)? {
                        self.loops.push((var, value));
                        self.reach(*var, value.into());
                        self.unroll(body)?;
                        self.loops.pop();
                    }
                }
            }
        }
        Ok(())
    }

    fn dispatch(&mut self, index: usize) -> Result<()> {
        let (lowered, launch) = (&self.program.routines[index], &self.launches[index]);
        let mut groups = [1; 3];
        for (count, term) in groups.iter_mut().zip(&lowered.groups) {
            *count = self.eval(term)?.max(0).unsigned_abs();
        }
        if groups.contains(&0) {
            return Ok(());
        }
        for (axis, count) in groups.into_iter().enumerate().take(lowered.groups.len()) {
            [0, count - 1].into_iter().for_each(|end| self.reach(group_var(axis), end.into()));
        }
        let mut scalars = vec![0; launch.scalar_bytes];
        for ((name, dtype), place) in lowered.scalars.iter().zip(&launch.scalars) {
            let host = match self.loop_value(name) {
                Some(value) => &value.to_le_bytes()[..],
                None => &input(self.run, name)?.bytes,
            };
            Element::new(dtype, self.program.target).pack(host, &mut scalars[place.clone()]);
        }
        self.dispatches.push(Dispatch { launch: index, groups, scalars });
        Ok(())
    }

    fn reach(&mut self, name: Name, value: i128) {
        let (low, high) = self.reached.entry(name).or_insert((value, value));
        (*low, *high) = (value.min(*low), value.max(*high));
    }

    fn loop_value(&self, name: &Name) -> Option<i64> {
        if *name == self.counter {
            return Some(self.dispatches.len() as i64);
        }
        self.loops.iter().rfind(|(var, _)| *var == name).map(|&(_, value)| value.into())
    }

    fn eval(&self, term: &Term) -> Result<i32> {
        let value = term.eval(&|name| self.loop_value(name).or_else(|| self.run.value(name)));
        value.and_then(|value| i32::try_from(value).ok()).ok_or_else(|| {
            Diagnostic::error(Span::NONE, "at these sizes, a loop's bound does not fit an int32")
                .because(Cause::Limit)
                .hint("choose smaller sizes")
        })
    }
}
