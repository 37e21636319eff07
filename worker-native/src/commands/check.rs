//! `loopscope check`.

use clap::Args;
use loopscope_core::check::{Judgement, Verdict};
use loopscope_core::{Diagnostic, StepInfo};

use crate::options::Src;
use crate::terminal::{Done, Exit, say, say_json, table};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?;
    let document = source.document();
    let (report, infos) = (document.check(), document.steps());
    let (text, steps) = (source.text(), (1..).zip(infos.iter().zip(&report.steps)));
    if options.json {
        say_json(&document.json())?;
    } else {
        let rows: Vec<_> =
            steps.map(|(number, (info, judgement))| row(text, number, info, judgement)).collect();
        if !rows.is_empty() {
            let head = ["step", "line", "verdict", "call"].map(String::from).to_vec();
            say(&table(&[vec![head], rows].concat()))?;
        }
        for printed in document.printed() {
            let place = format!("line {}: ", printed.span.line(text));
            say(&format!("{place}{}", printed.text.replace('\n', &format!("\n{:1$}", "", place.len()))))?;
        }
        report.diagnostics.iter().for_each(|diagnostic| source.show(diagnostic));
    }
    if report.diagnostics.iter().any(Diagnostic::is_error) { Err(Exit::Fault) } else { Ok(()) }
}

fn row(text: &str, number: usize, info: &StepInfo, judgement: &Judgement) -> Vec<String> {
    let qualifier = judgement.qualifier().map(|qualifier| format!(" ({qualifier})"));
    let verdict = format!("{}{}", judgement.verdict, qualifier.unwrap_or_default());
    let mut call = info.title.clone();
    if matches!(judgement.verdict, Verdict::Pending | Verdict::Unknown) {
        call += &format!(": {}", judgement.explanation);
    }
    vec![number.to_string(), info.span.line(text).to_string(), verdict, call]
}
