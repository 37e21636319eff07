//! Random nests and steps, with every verdict held against brute force.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use base::random::Random;
use check::{Judgement, Values, Verdict};
use ir::kernel::Kernel;

use super::oracle::Oracle;
use crate::Document;

const INAMES: [&str; 3] = ["i", "j", "k"];

#[test]
fn verdicts_match_brute_force() {
    hold_against_brute_force(100, nest);
}

#[test]
fn verdicts_on_one_of_several_nests_match_brute_force() {
    hold_against_brute_force(30, nests);
}

type Maker = fn(&mut Random) -> String;

/// Prints each disagreement as it is found, and running totals.
fn hold_against_brute_force(cases: u64, kernel: Maker) {
    let (mut counts, mut faults) = (BTreeMap::new(), Vec::new());
    for (done, mut random) in (1..).zip(Random::cases(cases)) {
        let seed = random.seed;
        if !matches!(catch_unwind(AssertUnwindSafe(|| agrees(&mut random, kernel, &mut counts))), Ok(true)) {
            faults.push(seed);
        }
        if done % 500 == 0 {
            println!("{done} scripts, {} at fault: {counts:?}", faults.len());
        }
    }
    println!("verdicts: {counts:?}");
    assert!(faults.is_empty(), "false verdicts or panics at the seeds {faults:?}");
    let count = |verdict: Verdict| counts.get(&verdict.to_string()).copied().unwrap_or(0);
    assert!(
        20 * count(Verdict::Unknown) <= count(Verdict::Preserves) + count(Verdict::Changes),
        "{counts:?}"
    );
}

/// Whether brute force agrees with every verdict on one script.
fn agrees(random: &mut Random, kernel: Maker, counts: &mut BTreeMap<String, u64>) -> bool {
    let sizes: Vec<Values> = [0, 1, 2, 3, 5].map(|n| vec![("n".into(), n)]).into();
    let (source, document) = script(random, kernel);
    let steps: Vec<Judgement> =
        (0..document.script.steps.len()).map(|step| document.judgement(step).clone()).collect();
    let (mut oracle, mut agrees) = (Oracle::new(&document, &steps), true);
    for (step, judgement) in steps.iter().enumerate().skip(1) {
        let is_unjudged = judgement.verdict == Verdict::Preserves && oracle.inherits_race(step);
        let kind = if is_unjudged { "after a race".into() } else { judgement.verdict.to_string() };
        *counts.entry(kind).or_insert(0) += 1;
        if judgement.verdict == Verdict::Unknown {
            println!("SEED={}, step {step} is unknown: {}", random.seed, judgement.explanation);
        }
        if let Err(fault) = oracle.audit(step, &sizes) {
            println!("SEED={}, step {step} is at fault: {fault}\n{source}", random.seed);
            agrees = false;
        }
    }
    let baseline = steps.last().map(|last| last.baseline);
    assert_eq!(document.last_step().ok().map(|last| document.baseline(last)), baseline, "{source}");
    agrees
}

/// A kernel and up to five steps. A step that is refused or leaves the kernel incomplete is left out.
fn script(random: &mut Random, kernel: Maker) -> (String, Document) {
    let mut source = kernel(random);
    let mut document = Document::new(&source);
    for _ in 0..random.between(1, 5) {
        let Some(last) = document.script.steps.last() else { break };
        let longer = format!("{source}knl = lp.{}\n", step(random, &last.kernel));
        let next = Document::new(&longer);
        if next.last_step().and_then(|last| next.scheduled(last)).is_ok() {
            (source, document) = (longer, next);
        }
    }
    (source, document)
}

/// A nest up to three deep, maybe followed by a second loop, with statements at any depth.
fn nest(random: &mut Random) -> String {
    let inames = &INAMES[..random.between(1, 3) as usize];
    let mut domains: Vec<String> =
        (0..inames.len()).map(|depth| domain(random, inames[depth], &inames[..depth])).collect();
    let (mut lines, mut scalars) = (Vec::new(), Vec::new());
    let has_blocks = !random.one_in(6);
    let count = random.between(1, 3);
    let mut open = 0;
    for at in 0..count {
        let depth = if at == count / 2 || !random.one_in(3) {
            inames.len()
        } else {
            random.between(1, inames.len() as i64) as usize
        };
        if has_blocks {
            lines.extend((depth..open).map(|_| "end".to_owned()));
            lines.extend((open..depth).map(|depth| format!("for {}", inames[depth])));
        }
        open = depth;
        let scope = &inames[..depth];
        let mut terms: Vec<String> = (0..random.between(1, 2)).map(|_| element(random, scope)).collect();
        terms.extend(scalars.iter().filter(|(_, own)| *own <= depth).map(|(name, _)| format!("t{name}")));
        if random.one_in(8) {
            let iname = format!("r{at}");
            domains.push(domain(random, &iname, scope));
            terms.push(format!("sum({iname}, {})", element(random, &[scope[0], &iname])));
        }
        let target = if at + 1 < count && random.one_in(3) {
            scalars.push((at, depth));
            format!("<int32> t{at}")
        } else {
            element(random, scope)
        };
        let inames = if has_blocks { String::new() } else { format!(", inames={}", scope.join(":")) };
        lines.push(format!("{target} = {} {{id=s{at}{inames}}}", terms.join(" + ")));
    }
    lines.extend((0..open).filter(|_| has_blocks).map(|_| "end".to_owned()));
    if random.one_in(4) {
        domains.push(domain(random, "p", &[]));
        lines.push(format!(
            "{} = {} {{id=tail, inames=p}}",
            element(random, &["p"]),
            element(random, &["p"])
        ));
    }
    made_of(&domains, &lines)
}

/// Nests in sequence, maybe inside one loop. Their statements repeat, so that many are alike.
fn nests(random: &mut Random) -> String {
    let around = if random.one_in(2) { &["t"][..] } else { &[] };
    let mut domains: Vec<String> = around.iter().map(|t| format!("{{[{t}]: 0 <= {t} < 2}}")).collect();
    let mut lines: Vec<String> = around.iter().map(|t| format!("for {t}")).collect();
    for at in 0..random.between(2, 3) {
        let own: Vec<String> =
            INAMES[..random.between(1, 2) as usize].iter().map(|it| format!("{it}{at}")).collect();
        let mut scope = around.to_vec();
        for iname in &own {
            domains.push(domain(random, iname, &scope));
            scope.push(iname);
        }
        let (iname, row, term) = (&own[0], format!("row{at}"), format!("r{at}"));
        lines.push(format!("for {}", own.join(", ")));
        match random.between(0, 5) {
            0 => {
                lines.push(format!("<int32> {row} = {iname} + {}", random.between(0, 1)));
                scope.push(&row);
            }
            1 => {
                domains.push(domain(random, &term, &scope));
                let target = element(random, &scope);
                lines.push(format!("{target} = sum({term}, {})", element(random, &[iname, &term])));
            }
            2 => {
                lines.push(format!("<int32> held{at} = {}", element(random, &scope)));
                lines.push(format!("{} = held{at}", element(random, &scope)));
            }
            _ => {}
        }
        let mut statement = || format!("{} = {} + 1", element(random, &scope), element(random, &scope));
        let kinds = [statement(), statement()];
        lines.extend((0..random.between(1, 4)).map(|_| kinds[usize::from(random.one_in(4))].clone()));
        lines.push("end".into());
        lines.extend(random.one_in(3).then(|| "... gbarrier".into()));
    }
    lines.extend(around.iter().map(|_| "end".into()));
    made_of(&domains, &lines)
}

fn made_of(domains: &[String], lines: &[String]) -> String {
    let arrays = "lp.GlobalArg('a,b', np.int32, shape=('2*n + 16', '2*n + 16')), lp.ValueArg('n', np.int32)";
    let body = lines.join("\n");
    format!(
        "knl = lp.make_kernel({domains:?}, '''\n{body}\n''', [{arrays}], seq_dependencies=True, assumptions='n >= 0')\n"
    )
}

/// Every value lies between 0 and `n + 4`.
fn domain(random: &mut Random, iname: &str, outer: &[&str]) -> String {
    let (mut low, mut high) =
        (random.between(0, 1).to_string(), (*random.pick(&["n", "n", "n + 1", "3", "4"])).to_owned());
    match random.between(0, 7) {
        0 if !outer.is_empty() => low = (*random.pick(outer)).into(),
        1 if !outer.is_empty() => high = format!("{} + 1", random.pick(outer)),
        2 => high += &format!(" and {iname} mod {} = 1", random.between(2, 3)),
        _ => {}
    }
    format!("{{[{iname}]: {low} <= {iname} < {high}}}")
}

fn element(random: &mut Random, scope: &[&str]) -> String {
    let mut index = |usual: &str| {
        let (any, offset) = (random.pick(scope), *random.pick(&[1, 2, 2, 2, 3]));
        match random.between(0, 13) {
            0 => offset.to_string(),
            1 => format!("2*{any} + {offset}"),
            2 => format!("n + 4 - {any} + {offset}"),
            3 => format!("{usual} + {any} + {offset}"),
            4 => format!("{any} + {offset}"),
            5 => format!("{any} // 2 + {offset}"),
            _ => format!("{usual} + {offset}"),
        }
    };
    let (row, column) = (index(scope[0]), index(scope[scope.len() - 1]));
    format!("{}[{row}, {column}]", random.pick(&["a", "b"]))
}

/// A call that may well be illegal, or even refused.
fn step(random: &mut Random, kernel: &Kernel) -> String {
    let statement = random.pick(&kernel.statements);
    let mut inames = kernel.all_inames(statement);
    inames.extend(inames.is_empty().then(|| base::Name::new("i")));
    let (x, y, id) = (*random.pick(&inames), *random.pick(&inames), &statement.id);
    let (new, length, array) = (kernel.fresh_name("x"), random.between(2, 4), *random.pick(&["a", "b"]));
    let tag = *random.pick(&["g.0", "g.1", "l.0", "l.0", "vec", "ilp", "unr"]);
    match random.between(0, 19) {
        0 | 1 => format!("split_iname(knl, '{x}', {length})"),
        2 => format!("split_iname(knl, '{x}', {length}, outer_tag='g.0', inner_tag='l.0')"),
        3 => format!("split_iname(knl, '{x}', {length}, inner_tag='{tag}')"),
        4..=6 => {
            let mut order = Vec::new();
            while !inames.is_empty() {
                order.push(inames.remove(random.between(0, inames.len() as i64 - 1) as usize).to_string());
            }
            format!("prioritize_loops(knl, '{}')", order.join(","))
        }
        7 => format!("affine_map_inames(knl, '{x}', '{new}', '{new} = {} - {x}')", random.pick(&["0", "n"])),
        8 => format!(
            "affine_map_inames(knl, '{x}', '{new}', '{new} = {x} + {}*{y}')",
            random.pick(&[-1, 1, 2])
        ),
        9 => format!("tag_inames(knl, {{'{x}': '{tag}'}})"),
        10 => format!("duplicate_inames(knl, '{x}', within='id:{id}')"),
        11 => format!("rename_iname(knl, '{}', '{x}', existing_ok=True)", random.pick(&kernel.inames).name),
        12 => format!("join_inames(knl, ['{x}', '{y}'])"),
        13 => format!("chunk_iname(knl, '{x}', 2)"),
        14 | 15 => format!(
            "add_prefetch(knl, '{array}', ['{x}'], default_tag={})",
            random.pick(&["None", "'l.auto'"])
        ),
        16 => format!("buffer_array(knl, '{array}', ['{x}'], default_tag=None)"),
        17 => format!("privatize_temporaries_with_inames(knl, '{x}')"),
        18 => format!("add_inames_to_insn(knl, '{}', 'id:{id}')", random.pick(&kernel.inames).name),
        _ => "realize_reduction(knl)".into(),
    }
}
