//! `loopscope shrink`: greedy reduction of a script and its sizes while one failure remains.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;
use loopscope_core::link::Link;
use loopscope_core::{Document, Span, Target};

use crate::backend::Backend;
use crate::child::TimeLimit;
use crate::commands::link::Base;
use crate::job::{Job, Report, Sizes, Status, sizes};
use crate::options::{Data, Device, SRC_HELP};
use crate::source::Source;
use crate::terminal::{Done, Exit, say, with_sizes};

#[derive(Args)]
pub struct Options {
    #[arg(help = SRC_HELP)]
    src: String,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    limit: TimeLimit,
    /// Print the smallest script so far after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    give_up: u32,
    #[command(flatten)]
    base: Base,
}

struct Shrinker {
    best: Job,
    report: Report,
    /// The interpreter gets the script right, so a smaller script must be sound too: one that lost an
    /// initialisation would fail for another reason.
    sound: bool,
    tried: BTreeSet<String>,
    limit: TimeLimit,
    deadline: Instant,
    progress: ProgressBar,
}

/// Text to put in the place of a range of the script.
type Edit = Vec<(Range<usize>, String)>;

pub fn main(options: &Options) -> Done {
    let source = Source::read(&options.src)?;
    let Device { backend, device, narrow } = options.device.clone();
    let mut job = Job { backend, device, ..options.data.job(&source)? };
    job.narrow |= narrow;
    let run = job.run().map_err(|error| source.fail(&error))?;
    if job.step.take().is_some() {
        let end = run.document().steps()[run.step()].span.end as usize;
        job.script.truncate(whole_lines(&job.script, end - 1..end).end);
    }
    let report = options.limit.report(&job);
    if !report.status.is_failure() {
        let exit = if report.status == Status::Skipped { Exit::Unsupported } else { Exit::Fault };
        return Err(exit.saying(format!("there is no failure to shrink on {backend}: {}", report.message)));
    }
    let chosen = report.checked.as_ref().map_or_else(|| sizes(&run), |checked| checked.sizes.clone());
    if job.inputs.is_empty() {
        job.request.params.extend(chosen.into_iter().map(|(name, value)| (name, value as f64)));
    }
    let mut shrinker = Shrinker {
        sound: is_sound(&job),
        best: job,
        report,
        tried: BTreeSet::new(),
        limit: options.limit,
        deadline: Instant::now() + Duration::from_secs(options.give_up.into()),
        progress: ProgressBar::new_spinner(),
    };
    while shrinker.edit(steps)
        | shrinker.edit(lines)
        | shrinker.edit(statements)
        | shrinker.sizes()
        | shrinker.edit(numbers)
    {}
    shrinker.progress.finish_and_clear();

    let Shrinker { best, report, .. } = shrinker;
    let sizes = best.run().map_or(Sizes::new(), |run| sizes(&run));
    let comment = format!("{} on {backend}{}: {}", report.status, with_sizes(&sizes), report.message);
    let comment: String = comment.lines().map(|line| format!("# {line}\n")).collect();
    let left_out =
        best.inputs.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let link = Link {
        source: best.script.clone(),
        narrow: best.narrow,
        left_out: left_out.collect(),
        ..Link::default()
    };
    let url = options.base.url(link, best.request);
    say(&format!("{}\n\n{comment}# {url}", best.script.trim_end()))
}

fn is_sound(job: &Job) -> bool {
    !Job { backend: Backend::Interp, ..job.clone() }.report().status.is_failure()
}

impl Shrinker {
    /// Tries each of a kind of edit, from the end of the script, and says whether any was kept.
    fn edit(&mut self, propose: fn(&str) -> Vec<Edit>) -> bool {
        let mut changed = false;
        let mut edits = propose(&self.best.script);
        while let Some(edit) = edits.pop() {
            let mut script = self.best.script.clone();
            edit.into_iter().rev().for_each(|(range, text)| script.replace_range(range, &text));
            if self.attempt(Job { script, ..self.best.clone() }) {
                changed = true;
                // The edits still to try lie earlier in the script, and are still the first of the list.
                edits = propose(&self.best.script).into_iter().take(edits.len()).collect();
            }
        }
        changed
    }

    fn sizes(&mut self) -> bool {
        let mut changed = false;
        for (name, value) in self.best.run().map_or(Sizes::new(), |run| sizes(&run)) {
            changed |= smaller(value).any(|value| {
                let mut job = self.best.clone();
                job.request.params.insert(name.clone(), value as f64);
                self.attempt(job)
            });
        }
        changed
    }

    /// Keeps the job if it fails as the first did.
    fn attempt(&mut self, mut job: Job) -> bool {
        if Instant::now() > self.deadline || !self.tried.insert(format!("{}{:?}", job.script, job.request)) {
            return false;
        }
        // An argument may have gone with the statement that used it.
        let Ok(bare) = Job { request: Default::default(), ..job.clone() }.run() else { return false };
        job.request.params.retain(|name, _| bare.inputs().contains_key(name));
        if self.sound && !is_sound(&job) {
            return false;
        }
        self.progress.set_message(format!(
            "{} lines, after {} tries",
            self.best.script.lines().count(),
            self.tried.len()
        ));
        let report = self.limit.report(&job);
        let same = report.symptom() == self.report.symptom();
        if same {
            (self.best, self.report) = (job, report);
        }
        same
    }
}

/// Positive values below `value`, the boldest first.
fn smaller(value: i64) -> impl Iterator<Item = i64> {
    BTreeSet::from([1, 2, value / 2, value - 1]).into_iter().filter(move |other| (1..value).contains(other))
}

fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

fn whole_lines(script: &str, range: Range<usize>) -> Range<usize> {
    let bytes = script.as_bytes();
    let start = bytes[..range.start].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let last = range.end.saturating_sub(1).max(range.start);
    start..bytes[last..].iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |at| last + at + 1)
}

fn delete(range: Range<usize>) -> Edit {
    vec![(range, String::new())]
}

/// Drops the lines of a step or of a statement that feeds no kernel, or puts a step's kernel in its place.
fn steps(script: &str) -> Vec<Edit> {
    let document = Document::new(script);
    let calls: BTreeSet<Span> = document.steps().iter().map(|step| step.span).collect();
    let mut edits = Vec::new();
    for call in calls.into_iter().map(range) {
        edits.extend(
            first_argument(&script[call.clone()]).map(|kernel| vec![(call.clone(), kernel.to_owned())]),
        );
        edits.push(delete(whole_lines(script, call)));
    }
    edits.extend(document.passed_over().iter().map(|&span| delete(whole_lines(script, range(span)))));
    edits
}

/// It need not understand strings, since a wrong cut gives a script that does not compile.
fn first_argument(call: &str) -> Option<&str> {
    let (_, arguments) = call.split_once('(')?;
    let mut depth = 0;
    let end = arguments.find(|character| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        depth < 0 || depth == 0 && character == ','
    })?;
    Some(arguments[..end].trim())
}

/// Drops one line, or a `for` or `if` line together with an `end`.
fn lines(script: &str) -> Vec<Edit> {
    let (mut edits, mut open, mut start) = (Vec::new(), Vec::new(), 0);
    for line in script.split_inclusive('\n') {
        let here = start..start + line.len();
        start = here.end;
        match line.split_whitespace().next() {
            Some("for" | "if") if !line.trim_end().ends_with(':') => open.push(here.clone()),
            Some("end") => edits.extend(open.pop().into_iter().flat_map(|head| {
                [[delete(head.clone()), delete(here.clone())].concat(), delete(head.start..here.end)]
            })),
            _ => {}
        }
        edits.push(delete(here));
    }
    edits
}

/// Drops a statement of the kernel that shares its line with other text.
fn statements(script: &str) -> Vec<Edit> {
    let code = Document::new(script).generate(0, Target::C).unwrap_or_default();
    let spans: BTreeSet<Span> = code.lines.into_iter().filter(|span| !span.is_none()).collect();
    spans.into_iter().map(|span| delete(range(span))).collect()
}

/// Lowers a whole number, such as a fixed bound or a tile's size.
fn numbers(script: &str) -> Vec<Edit> {
    let in_word = |character: char| character.is_alphanumeric() || "_.".contains(character);
    let mut edits = Vec::new();
    for word in script.split(|character| !in_word(character)) {
        let start = word.as_ptr().addr() - script.as_ptr().addr();
        let values: Vec<_> = word.parse().into_iter().flat_map(smaller).filter(|&value| value > 1).collect();
        edits.extend(
            values.into_iter().rev().map(|value| vec![(start..start + word.len(), value.to_string())]),
        );
    }
    edits
}
