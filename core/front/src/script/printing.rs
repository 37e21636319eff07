//! What a script prints.

use std::sync::Arc;

use base::{Diagnostic, Result, Span};
use ir::kernel::Kernel;
use ir::notation::TextBuilder;

use super::arguments::Arguments;
use super::behaviour::Behaviour;
use super::evaluator::Evaluator;
use super::kernels::consumed;
use super::value::Kind;
use super::{Value, format};

/// The most calls of `print` that are kept.
pub const MAX_PRINTS: usize = 1000;
/// The most bytes that are kept of what they print.
pub const MAX_PRINTED_BYTES: usize = 256 * 1024;

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// One more than [`MAX_PRINTS`] at most, so that it shows when some are left out.
    pub prints: Vec<Print>,
    bytes: usize,
    /// The last call did not end its line.
    is_open: bool,
}

/// One call of `print`, with any that go on with its line. It lacks its last newline.
#[derive(Clone, Debug)]
pub struct Print {
    pub span: Span,
    pub parts: Vec<PrintedPart>,
}

/// Kernels and their code are put into words only for those who read the output.
#[derive(Clone, Debug)]
pub enum PrintedPart {
    Text(String),
    /// With an index if just one of its callees is meant.
    Kernel(Arc<Kernel>, Option<usize>),
    Code(Arc<Kernel>),
}

/// The result of `generate_code_v2`, or of its `device_code()`.
struct Generated(Arc<Kernel>);

impl Behaviour for Generated {
    fn description(&self) -> &'static str {
        "generated code"
    }

    fn call(&self, _: &mut Evaluator, method: &str, arguments: &Arguments) -> Result<Value> {
        match method {
            "device_code" | "all_code" => Ok(Value::behaving(Self(self.0.clone()), arguments.span)),
            _ => Err(self.lacks(&format!("the method `{method}`"), arguments.span)),
        }
    }
}

/// The result of one of loopy's functions that read `kernel`. Only its code can be printed.
pub fn generated(function: &str, kernel: Option<&Value>, span: Span) -> Value {
    let unknown = consumed(span, &format!("`lp.{function}`"));
    let code = kernel.and_then(|it| Some(Value::behaving(Generated(it.kernel().ok()?.unit.clone()), span)));
    match (function, code) {
        ("generate_code_v2", Some(code)) => code,
        ("generate_code", Some(code)) => Value::tuple(vec![code, unknown], span),
        _ => unknown,
    }
}

impl Evaluator<'_> {
    pub fn print(&mut self, arguments: &Arguments) {
        let output = &mut self.output;
        if output.prints.len() > MAX_PRINTS || output.bytes > MAX_PRINTED_BYTES {
            return;
        }
        let given = |name: &str, default: &str| -> Result<String> {
            let value = arguments.keyword(name).filter(|value| !value.is_none());
            value.map_or(Ok(String::from(default)), |value| Ok(value.text()?.as_str().to_owned()))
        };
        let layout = self.doubt.clone().map_or_else(|| Ok((given("sep", " ")?, given("end", "\n")?)), Err);
        let (mut parts, was_open) = (Vec::new(), output.is_open && layout.is_ok());
        let end = match layout {
            Ok((separator, end)) => {
                for (at, value) in arguments.positional.iter().enumerate() {
                    if output.bytes <= MAX_PRINTED_BYTES {
                        parts.extend((at > 0).then(|| PrintedPart::Text(separator.clone())));
                        parts.push(part(value, &mut output.bytes));
                        output.bytes += if at > 0 { separator.len() } else { 0 };
                    }
                }
                end
            }
            Err(reason) => not_known("whether and what this line prints", &reason) + "\n",
        };
        let last = end.strip_suffix('\n').unwrap_or(&end);
        (output.is_open, output.bytes) = (last == end, output.bytes + last.len());
        parts.push(PrintedPart::Text(last.to_owned()));
        match output.prints.last_mut().filter(|_| was_open) {
            Some(last) => last.parts.extend(parts),
            None => output.prints.push(Print { span: arguments.span, parts }),
        }
    }
}

fn part(value: &Value, bytes: &mut usize) -> PrintedPart {
    match (&value.kind, value.downcast()) {
        (Kind::Kernel(made), _) => PrintedPart::Kernel(made.unit.clone(), made.callee),
        (_, Some(Generated(kernel))) => PrintedPart::Code(kernel.clone()),
        _ => {
            let mut text = TextBuilder::default();
            let shown = format::show(value, false, 0, &mut text);
            // Output that is cut short must be seen to be too long, and a failure must not be free.
            if text.bytes() > MAX_PRINTED_BYTES {
                *bytes += text.bytes();
                return PrintedPart::Text(text.finish(value.span).as_str().to_owned());
            }
            base::budget::spend(text.bytes());
            let text = match (value.known(), shown) {
                (Err(reason), _) => not_known("this value", &reason),
                (_, Err(_)) => format!("<{} that loopscope cannot print>", value.description()),
                _ => text.finish(value.span).as_str().to_owned(),
            };
            *bytes += text.len();
            PrintedPart::Text(text)
        }
    }
}

fn not_known(what: &str, reason: &Diagnostic) -> String {
    format!("<{what} is not known: {}>", reason.message)
}
