//! Random nests through the optimiser. Its script is read back and checked, and must give the bits of the nest as
//! written. `SEED` and `CASES` set the first seed and the count, and a run of one seed prints its script.

use base::random::Random;
use loopscope::backend::{Backend, Runner};
use loopscope_core::check::{Judgement, Verdict};
use loopscope_core::host::{Arrays, Executor, Outcome, Request, Run};
use loopscope_core::optimizer::{Aim, Machine, PROCESSORS, Processor};
use loopscope_core::{Cause, Diagnostic, Document, STACK_BYTES};
use random_scripts::{random_kernel, random_numerics};

use crate::random_steps::unless_refused;
use crate::{announce, bits, has};

/// Values for `n` and `m`. The first pairs hold whole tiles and a ragged edge, and one of them is run in C too.
const LARGE: [[f64; 2]; 4] = [[35.0, 19.0], [17.0, 51.0], [33.0, 33.0], [49.0, 9.0]];
const SMALL: [[f64; 2]; 4] = [[7.0, 3.0], [1.0, 2.0], [0.0, 5.0], [8.0, 0.0]];

#[test]
fn optimized_nests_keep_their_bits_for_a_cpu() {
    optimize_nests(0, 14, |random| {
        let (_, model) = *random.pick(&PROCESSORS);
        // Caches this small call for tiles that a short run can fill.
        let caches = *random.pick(&[model.caches, [1 << 10, 8 << 10]]);
        Machine::Cpu(Processor { threads: *random.pick(&[1, 1, 4]), caches, ..model })
    });
}

#[test]
fn optimized_nests_keep_their_bits_for_a_gpu() {
    optimize_nests(1, 6, |_| Machine::Gpu);
}

/// Each machine has a `series` of nests of its own.
fn optimize_nests(series: u64, count: u64, machine: fn(&mut Random) -> Machine) {
    if !has(Backend::C) {
        return;
    }
    let work = move || {
        let runner = Runner::open(Backend::C, None, false).unwrap();
        let seeds: Vec<u64> = Random::cases(count).map(|it| it.seed).collect();
        let (mut improved, mut faults) = (0, Vec::new());
        for seed in &seeds {
            let random = &mut Random::new(2 * seed + series);
            let case = Case::new(random, machine);
            match case.optimized().and_then(|script| case.compare(script, &runner, seeds.len() == 1)) {
                Ok(is_improved) => improved += usize::from(is_improved),
                Err(fault) => faults.push(format!("SEED={seed}, {:?}: {fault}", case.aim)),
            }
        }
        announce(&format!("{improved} of {} random nests got steps, and kept their results", seeds.len()));
        assert!(faults.is_empty(), "{} fail:\n\n{}", faults.len(), faults.join("\n"));
        assert!(seeds.len() < count as usize || 3 * improved >= seeds.len(), "too few nests got steps");
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap();
}

struct Case {
    document: Document,
    aim: Aim,
    /// It only adds, multiplies and compares, which C does as the interpreter does.
    is_plain: bool,
    sizes: [[f64; 2]; 2],
}

impl Case {
    fn new(random: &mut Random, machine: fn(&mut Random) -> Machine) -> Self {
        let is_plain = !random.one_in(4);
        let document = Document::new(&if is_plain { random_numerics(random) } else { random_kernel(random) });
        let goal = *random.pick(&[[1000.0, 1200.0], [4000.0, 100.0], [300.0, 300.0]]);
        let (request, may_reassociate) = (at(goal).known_to(&document), random.one_in(4));
        let aim = Aim { machine: machine(random), request, may_reassociate };
        Self { document, aim, is_plain, sizes: [*random.pick(&LARGE), *random.pick(&SMALL)] }
    }

    /// `None` for a kernel that has an error, as one of any kind may.
    fn optimized(&self) -> Result<Option<String>, String> {
        if !self.is_plain && self.document.check().diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(None);
        }
        let optimized = self.document.optimized(&self.aim);
        optimized
            .map(|it| Some(it.script))
            .map_err(|error| format!("{}\n{}", error.message, self.document.source()))
    }

    /// Whether the script has new steps, and has been run.
    fn compare(&self, script: Option<String>, runner: &Runner, is_shown: bool) -> Result<bool, String> {
        let Some(script) = script else { return Ok(false) };
        if is_shown {
            announce(&script);
        }
        let optimized = Document::new(&script);
        let judged = optimized.verdicts().steps;
        let added = &judged[self.document.verdicts().steps.len()..];
        let is_right =
            |it: &&Judgement| it.verdict == Verdict::Preserves && (self.aim.may_reassociate || !it.rounding);
        if let Some(wrong) = added.iter().find(|it| !is_right(it)) {
            return Err(format!("a step is `{}`: {}\n{script}", wrong.verdict, wrong.explanation));
        }
        let (is_exact, mut has_run) = (added.iter().all(|it| !it.rounding), false);
        for (sizes, runner) in self.sizes.into_iter().zip([Some(runner), None]).filter(|_| !added.is_empty())
        {
            let ran = self.run(&optimized, sizes, runner, is_exact);
            has_run |= ran.map_err(|error| format!("at {sizes:?}: {}\n{script}", error.message))?;
        }
        Ok(has_run)
    }

    /// Whether the nest as written has a result at these sizes.
    fn run(
        &self,
        optimized: &Document,
        sizes: [f64; 2],
        runner: Option<&Runner>,
        is_exact: bool,
    ) -> Result<bool, Diagnostic> {
        let request = at(sizes).known_to(&self.document);
        let written = Run::new(&self.document, None, &request, Arrays::new());
        let ran = written.and_then(|run| Ok((run.interpret()?, run.inputs().clone())));
        let Some((wanted, mut given)) = unless_refused(ran)? else { return Ok(false) };
        // A buffer reads what was only an output, which would then be seeded. Lengths such as `a.len0` are no arguments.
        given.retain(|name, _| !name.contains('.'));
        let run = Run::new(optimized, None, &Request::default(), given)?;
        let mut results = vec![("the interpreter", None, run.interpret()?, is_exact)];
        match runner.map(|runner| (runner.target(), runner.execute(&run))) {
            Some((_, Err(error))) if error.cause != Cause::Target => return Err(error),
            Some((target, Ok(done))) => results.push(("C", target, done.outputs, is_exact && self.is_plain)),
            _ => {}
        }
        for (engine, target, outputs, is_exact) in results {
            let is_right = match is_exact {
                true => wanted.iter().all(|(name, array)| bits(array) == bits(&outputs[name])),
                false => run.reference(target)?.compare(&outputs).outcome != Outcome::Mismatch,
            };
            if !is_right {
                return Err(Diagnostic::error(Default::default(), format!("{engine} gives another result")));
            }
        }
        Ok(true)
    }
}

fn at([n, m]: [f64; 2]) -> Request {
    Request { params: [("n".into(), n), ("m".into(), m)].into(), seed: 1 }
}
