//! `loopscope equiv`.

use clap::Args;
use loopscope_core::check::{Counterexample, Derivation, Divergence, Equivalence, Sameness};
use loopscope_core::{Remark, Span, compare_sources};

use crate::foreign::{HEADING, Preprocessing};
use crate::source::GivenScript;
use crate::terminal::{Done, Exit, draw, say, say_json, table};

#[derive(Args)]
pub struct Options {
    /// A file with a script, C or Fortran, a playground link, or - for the standard input
    a: String,
    /// The same for the kernel to compare it with; a link to a comparison needs none
    b: Option<String>,
    /// The function to take from a file that has several; given twice, the first is for A and the second for B
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    function: Vec<String>,
    #[command(flatten)]
    preprocessing: Preprocessing,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(options: &Options) -> Done {
    let functions = match &options.function[..] {
        [] => [None; 2],
        [both] => [Some(both); 2],
        [first, second] => [Some(first), Some(second)],
        _ => return Err(Exit::Usage.saying("`--function` may be given twice at most")),
    };
    if options.a == "-" && options.b.as_deref() == Some("-") {
        return Err(Exit::Usage.saying("only one of the two can come from the standard input"));
    }
    let first = GivenScript::read(&options.a)?;
    let alone = || Exit::Usage.saying("name a second source, or give a link to a comparison");
    let second = options.b.as_deref().map_or_else(|| first.other().ok_or_else(alone), GivenScript::read)?;
    let read = |source: GivenScript, at: usize| source.reading(functions[at], &options.preprocessing);
    let given = [read(first, 0)?, read(second, 1)?];
    let sources = given.each_ref().map(GivenScript::source);
    let compared = compare_sources(&sources);
    if options.json {
        say_json(&compared.json(&sources))?;
    } else {
        compared.remarks.iter().for_each(|remark| show(remark, &given));
        compared.equivalence.iter().try_for_each(|equivalence| say(&text(equivalence, &given)))?;
    }
    if compared.is_proved() { Ok(()) } else { Err(Exit::Fault) }
}

/// A diagnostic with no place is drawn without its file's name, so its message gets that.
fn show(Remark { source, diagnostic }: &Remark, given: &[GivenScript; 2]) {
    match source.map(|at| &given[at]) {
        Some(source) if diagnostic.span.is_none() => source
            .show(&diagnostic.clone().with(|it| it.message = format!("{}: {}", source.name, it.message))),
        Some(source) => source.show(diagnostic),
        None => draw("", "", diagnostic),
    }
}

fn text(equivalence: &Equivalence, given: &[GivenScript; 2]) -> String {
    let verdict = match equivalence.verdict {
        Sameness::Equal => "equal",
        Sameness::EqualUpToRounding => "equal up to rounding",
        Sameness::Differs => "differs",
        Sameness::Unknown => "unknown",
    };
    let witness = equivalence.witness.as_ref().map(|witness| counterexample(witness, given));
    format!("{verdict}: {}\n{}", equivalence.explanation, witness.unwrap_or_default())
}

fn counterexample(witness: &Counterexample, given: &[GivenScript; 2]) -> String {
    let sizes: Vec<_> = witness.sizes.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let inputs: Vec<_> = witness.inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let rows = [("sizes", sizes), ("inputs", inputs)].into_iter().filter(|(_, items)| !items.is_empty());
    let rows: Vec<_> = rows.map(|(title, items)| vec![title.to_owned(), items.join(", ")]).collect();
    let Divergence { element, sides } = &witness.divergence;
    let sides = sides.iter().zip(given);
    // Where one run stops, the explanation has said why, and no values are compared.
    let sides: String = match sides.clone().find(|(side, _)| side.value == Divergence::FAULT) {
        Some((side, source)) => format!("\n{}", line(side.span, source)),
        None => sides.map(|(side, source)| derivation(element, side, source)).collect(),
    };
    format!("\n{}{sides}", table(&rows))
}

fn derivation(
    element: &str,
    Derivation { formula, value, span }: &Derivation,
    source: &GivenScript,
) -> String {
    let place =
        if span.is_none() { format!("{} leaves it as it was", source.name) } else { line(*span, source) };
    let indent = " ".repeat(element.chars().count());
    let result = if formula == value { String::new() } else { format!("    {indent} = {value}\n") };
    format!("\n{place}\n    {element} = {formula}\n{result}")
}

fn line(span: Span, source: &GivenScript) -> String {
    let text = source.text();
    format!("{}:{}: {}", source.name, span.line(text), text[span.whole_lines(text)].trim())
}
