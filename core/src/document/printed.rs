//! What a script prints, as text.

use std::sync::Arc;

use base::sets::Notation;
use base::{Result, Span, budget};
use check::Form;
use front::script::{MAX_PRINTED_BYTES, MAX_PRINTS, PrintedPart};
use ir::Target;
use ir::kernel::{Kernel, Tag, Variable, VariableKind};

use super::Document;

/// The most kernels that are put into words or code, each on a budget of its own.
const MAX_KERNELS: usize = 32;

/// What one call of `print` writes, without its last newline.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Printed {
    pub span: Span,
    pub text: String,
}

impl Document {
    /// In order. If a limit cuts it short, the last entry says so.
    pub fn printed(&self) -> Vec<Printed> {
        let (output, mut all) = (&self.script.output, Vec::new());
        let (mut room, mut kernels) = (MAX_PRINTED_BYTES, 0);
        for (at, print) in output.prints.iter().enumerate() {
            let mut text = String::new();
            for part in &print.parts {
                kernels += usize::from(!matches!(part, PrintedPart::Text(_)));
                if kernels <= MAX_KERNELS && text.len() <= room {
                    text += &self
                        .text_of(part)
                        .unwrap_or_else(|error| format!("<not printed: {}>", error.message));
                }
            }
            if at == MAX_PRINTS || text.len() > room || kernels > MAX_KERNELS {
                text.truncate(if at == MAX_PRINTS { 0 } else { text.floor_char_boundary(room) });
                text += &format!(
                    "<the rest is left out: a script may print {MAX_PRINTS} times, {} KiB and {MAX_KERNELS} kernels>",
                    MAX_PRINTED_BYTES >> 10
                );
                all.push(Printed { span: print.span, text });
                break;
            }
            room -= text.len();
            all.push(Printed { span: print.span, text });
        }
        all
    }

    fn text_of(&self, part: &PrintedPart) -> Result<String> {
        match part {
            PrintedPart::Text(text) => Ok(text.clone()),
            PrintedPart::Kernel(kernel, callee) => budget::stage("printing this kernel", || {
                let kernel = callee.map_or(&**kernel, |at| &kernel.callees[at]);
                let all = [kernel].into_iter().chain(&kernel.callees);
                Ok(all.map(listing).collect::<Vec<_>>().join("\n\n"))
            }),
            PrintedPart::Code(kernel) => {
                let code = match self.script.steps.iter().position(|step| Arc::ptr_eq(&step.kernel, kernel)) {
                    Some(step) => self.generate(step, Target::OpenCl),
                    None => {
                        codegen::generate(Form::new(kernel.clone(), Vec::new()).scheduled()?, Target::OpenCl)
                    }
                };
                Ok(code?.text.trim_end().to_owned())
            }
        }
    }
}

/// A kernel's variables, tags, rules and statements, each statement under its domain.
fn listing(kernel: &Kernel) -> String {
    let mut lines = vec![format!("kernel {}", kernel.name)];
    lines.extend(kernel.variables.iter().map(declaration));
    if !kernel.assumptions.constraints().is_empty() {
        lines.push(format!("  assume {}", kernel.assumptions));
    }
    let tagged = kernel.inames.iter().filter(|iname| iname.tag != Tag::None);
    lines.extend(tagged.map(|iname| format!("  tag {}: {}", iname.name, iname.tag)));
    lines.extend(
        kernel.rules.iter().map(|it| format!("  {}({}) := {}", it.name, listed(&it.parameters), it.body)),
    );
    let mut last = None;
    for statement in &kernel.statements {
        if last.replace((&statement.inames, &statement.domain))
            != Some((&statement.inames, &statement.domain))
        {
            let condition = statement.domain.text(Notation::Isl);
            let colon = if condition.is_empty() { "" } else { " : " };
            lines.push(format!("  for {{ [{}]{colon}{condition} }}", listed(&statement.inames)));
        }
        let conditions: String = statement.predicates.iter().map(|it| format!("if {it}: ")).collect();
        let dependencies: String = statement.depends_on.iter().map(|id| format!(", dep={id}")).collect();
        lines.push(format!("    {conditions}{statement}  {{id={}{dependencies}}}", statement.id));
    }
    lines.join("\n")
}

fn declaration(variable: &Variable) -> String {
    let kind = match &variable.kind {
        VariableKind::Value { .. } => "value",
        VariableKind::Array { .. } => "array",
        VariableKind::Temporary(temporary) => temporary.space.map_or("temporary", |space| space.name()),
    };
    let lengths =
        variable.axes.iter().map(|axis| axis.length.as_ref().map_or("?".into(), ToString::to_string));
    let shape = if variable.axes.is_empty() { String::new() } else { format!("[{}]", listed(lengths)) };
    let dtype = variable.dtype.as_ref().map_or(String::new(), |dtype| format!(": {dtype}"));
    format!("  {kind} {}{shape}{dtype}", variable.name)
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
