//! Runs the scripts in the `.py` files beside this one.
//!
//! A file starts with definitions that its cases share. Each case starts at a line `## title`, and states
//! what it expects in comments:
//!
//! - `# refused: words`: its last line is an error that says these words.
//! - `# makes: i_0 a_fetch[4,2] i:l.0 -gone`: the kernel has these names, shapes and tags, and lacks `gone`.
//! - `# says: words`: a note says these words.
//! - `# code: words`: the OpenCL holds these words.
//! - `# gives: y int32 0 2`: with `n = 11`, the output `y` has this type and starts with these values.
//! - `# exact`: the outputs have the bits of the first step's.
//! - `# verdict: defines`: that of the last step; otherwise no step may be an error or unknown.
//!
//! Unless it is refused or changes the meaning, it must also compute what its baseline does.

mod callees;
mod claims;
mod making;
mod printing;
mod statements;

use check::Verdict;
use interpret::Outcome;
use ir::Target;
use ir::kernel::Kernel;

use crate::Document;
use crate::host::{Request, Run};

/// The values of `n` and `m`. The first divide no tile evenly.
const SIZES: [(f64, f64); 3] = [(11.0, 7.0), (1.0, 2.0), (0.0, 1.0)];

#[test]
fn loops() {
    run_all(include_str!("loops.py"));
}

#[test]
fn data() {
    run_all(include_str!("data.py"));
}

#[test]
fn arrays() {
    run_all(include_str!("arrays.py"));
}

#[test]
fn values() {
    run_all(include_str!("values.py"));
}

#[test]
fn objects() {
    run_all(include_str!("objects.py"));
}

/// The title and the whole script of each case.
fn cases(file: &str) -> impl Iterator<Item = (&str, String)> {
    let mut blocks = file.split("\n## ");
    let shared = blocks.next().unwrap();
    blocks.map(move |case| (case.lines().next().unwrap(), format!("{shared}\n## {}", case.trim_end())))
}

fn run_all(file: &str) {
    let failure = |(title, script): (&str, String)| Some(format!("{title}: {}", run(&script).err()?));
    let failures: Vec<String> = cases(file).filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn require(holds: bool, failure: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(failure()) }
}

fn run(script: &str) -> Result<(), String> {
    let expected = |key: &'static str| script.lines().filter_map(move |line| line.strip_prefix(key));
    let document = Document::new(script);
    if let Some(words) = expected("# refused: ").next() {
        let error = document.last_step().err().ok_or("it is accepted")?;
        let is_placed = error.span.line(script) == script.lines().count();
        return require(error.message.contains(words) && is_placed, || format!("{error:?}"));
    }
    let step = document.last_step().map_err(|error| error.message.clone())?;
    let made = describe(&document.script.steps[step].kernel);
    for word in expected("# makes: ").flat_map(str::split_whitespace) {
        let has = |word: &str| made.iter().any(|other| other == word);
        require(word.strip_prefix('-').map_or(has(word), |gone| !has(gone)), || {
            format!("not {word} in {made:?}")
        })?;
    }
    for words in expected("# says: ") {
        let notes = document.diagnostics();
        require(notes.iter().any(|note| note.message.contains(words)), || format!("{notes:?}"))?;
    }
    let code = document.generate(step, Target::OpenCl).map_err(|error| error.message.clone())?.text;
    for words in expected("# code: ") {
        require(code.contains(words), || format!("no `{words}` in\n{code}"))?;
    }

    let report = document.check();
    let verdict = expected("# verdict: ").next();
    if let Some(verdict) = verdict {
        let judgement = &report.steps[step];
        require(judgement.verdict.to_string() == verdict, || format!("{judgement:?}"))?;
    }
    if verdict == Some("changes") {
        return Ok(());
    }
    SIZES.iter().try_for_each(|&sizes| compare(&document, sizes))?;
    for wanted in expected("# gives: ") {
        let words: Vec<&str> = wanted.split(' ').collect();
        let outputs = sized_run(&document, None, SIZES[0]).and_then(|run| run.interpret());
        let found =
            outputs.map_err(|error| error.message.clone())?[words[0]].preview(words[0], words.len() - 2);
        require(found.dtype == words[1] && found.values == words[2..], || format!("{found:?}"))?;
    }
    if expected("# exact").next().is_some() {
        let bits = |step| -> base::Result<Vec<_>> {
            Ok(sized_run(&document, step, SIZES[0])?.interpret()?.into_values().collect())
        };
        require(bits(Some(0)).is_ok_and(|first| Ok(first) == bits(None)), || "the bits differ".to_owned())?;
    }
    let error = report.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    require(error.is_none(), || format!("{error:?}"))?;
    let unknown = report.steps.iter().find(|judgement| judgement.verdict == Verdict::Unknown);
    require(unknown.is_none() || verdict.is_some(), || format!("{unknown:?}"))
}

/// Every way in which `# makes:` can name a part of the kernel.
fn describe(kernel: &Kernel) -> Vec<String> {
    let mut words = Vec::new();
    for iname in &kernel.inames {
        words.extend([iname.name.to_string(), format!("{}:{}", iname.name, iname.tag)]);
    }
    for variable in &kernel.variables {
        let lengths: Vec<String> =
            variable.axes.iter().flat_map(|axis| &axis.length).map(ToString::to_string).collect();
        words.extend([
            variable.name.to_string(),
            format!("{}[{}]", variable.name, lengths.join(",").replace(' ', "")),
        ]);
    }
    words.extend(
        kernel.statements.iter().map(|statement| format!("{}({})", statement.id, statement.inames.join(","))),
    );
    words.extend(kernel.rules.iter().map(|rule| format!("{}({}):=", rule.name, rule.parameters.join(","))));
    words
}

fn sized_run(document: &Document, step: Option<usize>, (n, m): (f64, f64)) -> base::Result<Run> {
    let kernel = &document.script.steps[document.last_step()?].kernel;
    let sizes = [("n", n), ("m", m)]
        .into_iter()
        .filter(|(name, _)| kernel.variable(&base::Name::new(name)).is_some());
    let request = Request { params: sizes.map(|(name, value)| (name.to_owned(), value)).collect(), seed: 1 };
    Run::new(document, step, &request, Default::default())
}

fn compare(document: &Document, sizes @ (n, _): (f64, f64)) -> Result<(), String> {
    let comparison = sized_run(document, None, sizes)
        .and_then(|run| Ok(run.reference(None)?.compare(&run.interpret()?)))
        .map_err(|error| format!("with n = {n}: {}", error.message))?;
    let is_empty = comparison.outputs.iter().all(|output| output.elements == 0);
    require(comparison.outcome == Outcome::Match || is_empty, || {
        format!("with n = {n}: {}", comparison.summary)
    })
}
