//! The one printer of steps as Python.

use std::fmt::Write;

use ir::kernel::{Dtype, Expr, ExprKind, Scalar};
use ir::step::{Datum, DatumKind, Function, Invocation, Literals, Parameter, Step, StepInput, Takes};

/// The expression that applies `step` to the kernels in the variables `parents`. A parent that is
/// left out is written as `None`, which the script then refuses.
pub fn call(step: &Step, parents: &[&str]) -> String {
    Printer::USUAL.call(step, parents)
}

/// As Python lists them: `kernel, split_iname, inner_length, *, outer_iname=None`.
pub fn parameters(function: &Function) -> String {
    let entry = |Parameter { name, takes }| match takes {
        Takes::Kernel | Takes::Kernels | Takes::Required => Some(name.to_owned()),
        Takes::Optional(default) => Some(format!("{name}={}", Printer::USUAL.datum(&default()))),
        Takes::Keywords => Some(format!("**{name}")),
        Takes::OnlyNamesAfter => Some("*".to_owned()),
        Takes::NoNamesBefore => None,
    };
    commas((function.parameters)().into_iter().filter_map(entry))
}

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    /// The name under which the script has loopy.
    pub loopy: &'a str,
}

impl Printer<'_> {
    const USUAL: Printer<'static> = Printer { loopy: "lp" };

    /// The line that applies `step` to the kernel in `variable`, and keeps the result there.
    pub fn line(self, step: &Step, variable: &str) -> String {
        format!("{variable} = {}", self.call(step, &[variable]))
    }

    /// As [`call`].
    pub fn call(self, step: &Step, parents: &[&str]) -> String {
        let whole = |input: &StepInput| parents.get(input.parent).copied().unwrap_or("None");
        let kernel = |input: &StepInput| match input.callee {
            Some(callee) => format!("{}[{}]", whole(input), string(&callee)),
            None => whole(input).to_owned(),
        };
        let inputs = step.inputs(parents.len());
        let call = self.invocation(step.invocation(), inputs.iter().map(kernel).collect());
        match &inputs[..] {
            // A step on a callee gives that callee, and the next step is meant for the whole.
            [only @ StepInput { callee: Some(_), .. }] => format!("{}.with_kernel({call})", whole(only)),
            _ => call,
        }
    }

    fn invocation(self, invocation: &dyn Invocation, kernels: Vec<String>) -> String {
        let (parameters, written) = (invocation.signature(), invocation.written());
        let marker = parameters.iter().position(|parameter| matches!(parameter.takes, Takes::NoNamesBefore));
        let (mut kernels, mut arguments, mut by_name) = (kernels.into_iter(), Vec::new(), false);
        for (at, Parameter { name, takes }) in parameters.into_iter().enumerate() {
            let given = written.iter().find(|(parameter, _)| *parameter == name).map(|(_, datum)| datum);
            by_name |= match takes {
                Takes::Optional(_) => given.is_none() || marker.is_none_or(|marker| marker < at),
                takes => matches!(takes, Takes::OnlyNamesAfter),
            };
            match (takes, given) {
                (Takes::Kernel, _) => arguments.extend(kernels.next()),
                (Takes::Kernels, _) => arguments.push(format!("[{}]", commas(&mut kernels))),
                (Takes::Keywords, Some(keywords)) => arguments.extend(self.keywords(keywords)),
                (_, Some(datum)) if by_name => arguments.push(format!("{name}={}", self.datum(datum))),
                (_, Some(datum)) => arguments.push(self.datum(datum)),
                (_, None) => {}
            }
        }
        let (receiver, name) = match invocation.name().split_once('.') {
            Some(("lp", name)) => (self.loopy.to_owned(), name),
            Some((module, name)) => (module.to_owned(), name),
            None => (arguments.drain(..arguments.len().min(1)).collect(), invocation.name()),
        };
        format!("{receiver}.{name}({})", commas(arguments))
    }

    /// A name that Python keeps for itself can be passed only in a dict.
    fn keywords(self, dict: &Datum) -> Vec<String> {
        let DatumKind::Dict(entries) = &dict.kind else { return Vec::new() };
        let keyword = |(key, value): &(Datum, Datum)| match &key.kind {
            DatumKind::Text(name) if !RESERVED.split(' ').any(|word| word == name.as_str()) => {
                format!("{}={}", name.as_str(), self.datum(value))
            }
            _ => format!("**{{{}: {}}}", self.datum(key), self.datum(value)),
        };
        entries.iter().map(keyword).collect()
    }

    fn datum(self, datum: &Datum) -> String {
        let all = |items: &[Datum]| items.iter().map(|item| self.datum(item)).collect::<Vec<_>>();
        match &datum.kind {
            DatumKind::Omitted | DatumKind::None | DatumKind::Table(Err(_)) | DatumKind::Foreign { .. } => {
                "None".to_owned()
            }
            DatumKind::Ellipsis => "...".to_owned(),
            DatumKind::Auto => format!("{}.auto", self.loopy),
            DatumKind::Number(literal) => number(literal),
            DatumKind::Text(text) => string(text.as_str()),
            DatumKind::List(items) => format!("[{}]", commas(all(items))),
            DatumKind::Tuple(items) => tuple(all(items)),
            DatumKind::Dict(entries) => {
                let entry =
                    |(key, value): &(Datum, Datum)| format!("{}: {}", self.datum(key), self.datum(value));
                format!("{{{}}}", commas(entries.iter().map(entry)))
            }
            DatumKind::Dtype(element) => dtype(element),
            DatumKind::Table(Ok(numbers)) => table(numbers),
            DatumKind::Record(record) => self.invocation(record.invocation(), Vec::new()),
        }
    }
}

const RESERVED: &str = "False None True and as assert async await break class continue def del elif else \
    except finally for from global if import in is lambda nonlocal not or pass raise return try while with \
    yield";

fn commas(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

pub(crate) fn tuple(items: Vec<String>) -> String {
    let end = if items.len() == 1 { ",)" } else { ")" };
    format!("({}{end}", commas(items))
}

/// A literal that stays on one line.
pub(crate) fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => literal.extend(['\\', letter]),
            '\n' => literal.push_str("\\n"),
            _ if letter.is_control() => _ = write!(literal, "\\x{:02x}", u32::from(letter)),
            _ => literal.push(letter),
        }
    }
    literal + "\""
}

pub(crate) fn number(literal: &Expr) -> String {
    let real =
        |value: f64| if value.is_finite() { format!("{value:?}") } else { format!("float(\"{value}\")") };
    match literal.kind() {
        ExprKind::Real { value, .. } | ExprKind::Imaginary(value) => real(*value),
        ExprKind::Binary(_, real, imaginary) => format!("complex({}, {})", number(real), number(imaginary)),
        _ => literal.to_string(),
    }
}

fn table(Literals { dtype: element, shape, literals }: &Literals) -> String {
    let flat = format!("np.array([{}], dtype={})", commas(literals.iter().map(number)), dtype(element));
    if shape.len() == 1 {
        flat
    } else {
        format!("{flat}.reshape({})", tuple(shape.iter().map(i64::to_string).collect()))
    }
}

pub(crate) fn dtype(element: &Dtype) -> String {
    match element {
        Dtype::Scalar(Scalar::Bool) => "np.bool_".to_owned(),
        Dtype::Scalar(Scalar::BF16) => "np.dtype(\"bfloat16\")".to_owned(),
        Dtype::Scalar(scalar) => format!("np.{}", scalar.name()),
        Dtype::Vector(scalar, lanes) => {
            format!("cl.cltypes.vec_types[np.dtype({}), {lanes}]", dtype(&(*scalar).into()))
        }
        Dtype::Struct(record) => {
            let fields =
                record.fields.iter().map(|field| tuple(vec![string(&field.name), dtype(&field.dtype)]));
            let is_packed =
                record.fields.iter().map(|field| field.dtype.bytes()).sum::<usize>() == record.bytes;
            let align = if is_packed { "" } else { ", align=True" };
            format!(
                "cl.tools.get_or_register_dtype({}, np.dtype([{}]{align}))",
                string(&record.name),
                commas(fields)
            )
        }
    }
}
