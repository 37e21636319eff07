//! Turning values into text: `str`, `repr`, `%`, `format` and f-strings.

use base::{Diagnostic, Result, Span};
use ir::notation::{Text, TextBuilder};

use super::Value;
use super::arguments::Arguments;
use super::budget::{Budget, check_string, deeper};
use super::number::with_python_exponent;
use super::operators::subscript;
use super::value::{Kind, unevaluated};
use crate::python::ast::{Class, Number};
use crate::python::{Template, template};

/// Appends `str(value)`, or `repr(value)`.
pub fn show(value: &Value, repr: bool, depth: usize, out: &mut TextBuilder) -> Result<()> {
    let span = value.span;
    match &value.known()?.kind {
        Kind::String(text)
            if repr && text.as_str().contains(|c: char| c.is_ascii_control() || "'\\".contains(c)) =>
        {
            out.push_synthetic(&escaped(text.as_str()), span)
        }
        Kind::String(text) if repr => {
            out.push_synthetic("'", span);
            out.push(text);
            out.push_synthetic("'", span);
        }
        Kind::String(text) | Kind::Symbolic(text) => out.push(text),
        Kind::None => out.push_synthetic("None", span),
        Kind::Dtype(dtype) => out.push_synthetic(&dtype.to_string(), span),
        Kind::Number(_) | Kind::Array(_) => out.push_synthetic(&shortest(value)?.to_string(), span),
        Kind::Collection(collection) => {
            let [open, close] = brackets(collection.class, collection.len());
            let values = collection.values();
            out.push_synthetic(open, span);
            for (index, item) in collection.items().iter().enumerate() {
                out.push_synthetic(if index > 0 { ", " } else { "" }, span);
                show(item, true, deeper(depth, span)?, out)?;
                if let Some(value) = values.get(index) {
                    out.push_synthetic(": ", span);
                    show(value, true, depth + 1, out)?;
                }
            }
            out.push_synthetic(close, span);
        }
        _ if let Some(object) = value.behaviour() => out.push_synthetic(&object.text(repr, span)?, span),
        _ => return Err(value.expected("a string or a number")),
    }
    check_string(out.bytes(), span)
}

/// A string's `repr`.
fn escaped(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let escape = |letter: char| match letter {
        '\n' | '\r' | '\t' | '\\' => letter.escape_default().to_string(),
        _ if letter == quote => format!("\\{quote}"),
        _ if letter.is_ascii_control() => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.into(),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

/// numpy prints a float with the fewest digits that tell it from its neighbours.
fn shortest(value: &Value) -> Result<Number> {
    Ok(match (value.number()?, &value.kind) {
        (Number::Float(wide), Kind::Array(array))
            if let Some(precision) = array.dtype.as_ref().and_then(|it| it.as_scalar()?.precision()) =>
        {
            Number::Float(precision.text(wide).parse().unwrap_or(wide))
        }
        (number, _) => number,
    })
}

fn brackets(class: Class, length: usize) -> [&'static str; 2] {
    match class {
        Class::Tuple => ["(", if length == 1 { ",)" } else { ")" }],
        Class::List => ["[", "]"],
        Class::Set if length == 0 => ["set(", ")"],
        Class::Set | Class::Dict => ["{", "}"],
    }
}

/// A few words for a value, as a step's title shows it.
pub fn brief(value: &Value) -> String {
    brief_within(value, 2)
}

fn brief_within(value: &Value, levels: usize) -> String {
    const LETTERS: usize = 40;
    const ITEMS: usize = 4;
    match &value.kind {
        Kind::String(text) | Kind::Symbolic(text) => {
            let spaced =
                text.as_str().split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
            let mut letters = spaced.skip(1);
            let mut line = String::with_capacity(LETTERS + 8);
            line.push('"');
            line.extend(letters.by_ref().take(LETTERS));
            line + if letters.next().is_some() { "…\"" } else { "\"" }
        }
        Kind::Collection(collection) if levels > 0 => {
            let ([open, close], values) = (brackets(collection.class, collection.len()), collection.values());
            let entry = |(index, item): (usize, &Value)| match values.get(index) {
                _ if index == ITEMS => "…".to_owned(),
                Some(value) => {
                    format!("{}: {}", brief_within(item, levels - 1), brief_within(value, levels - 1))
                }
                None => brief_within(item, levels - 1),
            };
            let entries: Vec<_> =
                collection.items.borrow().iter().enumerate().take(ITEMS + 1).map(entry).collect();
            format!("{open}{}{close}", entries.join(", "))
        }
        Kind::Number(number) => number.to_string(),
        Kind::Dtype(dtype) => dtype.to_string(),
        Kind::Kernel(made) => made.kernel().name.to_string(),
        Kind::None | Kind::Ellipsis | Kind::Auto => value.description().replace('`', ""),
        _ if let Some(Ok(text)) = value.behaviour().map(|it| it.text(true, value.span)) => text,
        _ => "…".to_owned(),
    }
}

/// `template % operand`.
pub fn percent(template: &Text, operand: &Value, span: Span, budget: &Budget) -> Result<Value> {
    let class = operand.collection().map(|collection| collection.class);
    let mut values =
        if class == Some(Class::Tuple) { operand.items()? } else { vec![operand.clone()] }.into_iter();
    let mut out = TextBuilder::default();
    let mut rest = template.as_str();
    while let Some((literal, after)) = rest.split_once('%') {
        out.push(&template.part(literal));
        let (key, after) = after
            .strip_prefix('(')
            .and_then(|keyed| keyed.split_once(')'))
            .map_or((None, after), |(key, after)| (Some(key), after));
        let (flags, tail) =
            after.split_at(after.find(|c: char| !"+-0123456789.".contains(c)).unwrap_or(after.len()));
        let place = template.part(&rest[literal.len()..rest.len() - tail.len()]).span();
        let Some(kind) = tail.chars().next().filter(|kind| "%sriduxfFeg".contains(*kind)) else {
            return Err(Diagnostic::error(place, "this `%` starts no conversion")
                .hint("write `%%` for a remainder in a string that is formatted"));
        };
        rest = &tail[1..];
        let value = match key {
            _ if kind == '%' => Value::string("%", place),
            Some(key) => subscript(operand, &Kind::String(template.part(key)).at(place), place, budget)?,
            None => values.next().ok_or_else(|| Diagnostic::error(place, "no value is left for this `%`"))?,
        };
        let width = flags.trim_start_matches(['-', '+']);
        let align = if flags.contains('-') {
            "<"
        } else if width.starts_with('0') {
            ""
        } else {
            ">"
        };
        let letter = match kind {
            '%' | 'r' => 's',
            'i' | 'u' => 'd',
            other => other,
        };
        let spec = format!("{align}{}{width}{letter}", if flags.contains('+') { "+" } else { "" });
        field(&value, kind == 'r', &spec, &mut out)?;
    }
    out.push(&template.part(rest));
    match values.next().filter(|_| class != Some(Class::Dict)) {
        Some(extra) => Err(Diagnostic::error(extra.span, "the string has no `%` for this value")),
        None => Ok(Kind::String(out.finish(span)).at(span)),
    }
}

/// `text.format(…)`.
pub fn braces(text: &Text, arguments: &Arguments) -> Result<Value> {
    let mut out = TextBuilder::default();
    let mut automatic = 0..;
    for part in template(text)? {
        match part {
            Template::Literal(literal) => out.push(&literal),
            Template::Field { source, repr, spec } => {
                let key = source.as_str();
                let index = if key.is_empty() { automatic.next() } else { key.parse().ok() };
                let value = index
                    .map_or_else(|| arguments.keyword(key), |index: usize| arguments.positional.get(index))
                    .ok_or_else(|| {
                        Diagnostic::error(source.span(), format!("`format` has no argument for `{{{key}}}`"))
                            .hint("write `{{` and `}}` for plain braces")
                    })?;
                field(value, repr, spec.as_str(), &mut out)?;
            }
        }
    }
    Ok(Kind::String(out.finish(arguments.span)).at(arguments.span))
}

/// Appends a value as a format specification such as `>8.3f` asks.
pub fn field(value: &Value, repr: bool, spec: &str, out: &mut TextBuilder) -> Result<()> {
    let span = value.span;
    let spec = Spec::parse(spec).ok_or_else(|| unevaluated(span, format_args!("the format `{spec}`")))?;
    check_string(out.bytes().saturating_add(spec.width), span)?;
    let is_number = spec.kind != "s" && value.known()?.as_number().is_some();
    let mut body = TextBuilder::default();
    if is_number && spec.plus && value.number()?.real() >= 0.0 {
        body.push_synthetic("+", span);
    }
    if spec.kind == "s" || (spec.kind.is_empty() && spec.precision.is_none() && !spec.is_grouped) {
        show(value, repr, 0, &mut body)?;
    } else {
        let digits = spec.digits(value.number()?);
        body.push_synthetic(&if spec.is_grouped { in_thousands(digits) } else { digits }, span);
    }
    let body = body.finish(span);
    let padding = spec.width.saturating_sub(body.as_str().chars().count());
    let (sign, before) = match spec.align {
        Some('<') => (0, 0),
        Some('^') => (0, padding / 2),
        Some(_) => (0, padding),
        None if is_number => {
            (usize::from(spec.fill == '0' && body.as_str().starts_with(['+', '-'])), padding)
        }
        None => (0, 0),
    };
    out.push(&body.slice(0..sign));
    out.push_synthetic(&spec.fill.to_string().repeat(before), span);
    out.push(&body.slice(sign..body.as_str().len()));
    out.push_synthetic(&spec.fill.to_string().repeat(padding - before), span);
    Ok(())
}

struct Spec<'a> {
    fill: char,
    align: Option<char>,
    plus: bool,
    width: usize,
    /// A comma stands between the thousands.
    is_grouped: bool,
    precision: Option<u8>,
    kind: &'a str,
}

impl<'a> Spec<'a> {
    fn parse(spec: &'a str) -> Option<Self> {
        let aligned = spec.char_indices().take(2).filter(|(_, c)| "<>^".contains(*c)).last();
        let (fill, rest) =
            aligned.map_or((None, spec), |(at, _)| (spec[..at].chars().next(), &spec[at + 1..]));
        let sizes = rest.trim_start_matches('+').trim_end_matches(char::is_alphabetic);
        let (width, precision) =
            sizes.split_once('.').map_or((sizes, None), |(width, precision)| (width, Some(precision)));
        let (width, is_grouped) = width.strip_suffix(',').map_or((width, false), |width| (width, true));
        Some(Self {
            is_grouped,
            fill: fill.unwrap_or(if width.starts_with('0') { '0' } else { ' ' }),
            align: aligned.map(|(_, align)| align),
            plus: rest.starts_with('+'),
            width: if width.is_empty() { 0 } else { width.parse().ok()? },
            precision: precision.map(str::parse).transpose().ok()?,
            kind: Some(&rest.trim_start_matches('+')[sizes.len()..])
                .filter(|kind| ["", "s", "d", "x", "b", "f", "F", "e", "g"].contains(kind))?,
        })
    }

    fn digits(&self, number: Number) -> String {
        let (real, precision) = (number.real(), usize::from(self.precision.unwrap_or(6)));
        let whole = number.as_int().unwrap_or(real as i128);
        let sign = if whole < 0 { "-" } else { "" };
        match self.kind {
            "" if self.precision.is_none() => number.to_string(),
            "d" => whole.to_string(),
            "x" => format!("{sign}{:x}", whole.unsigned_abs()),
            "b" => format!("{sign}{:b}", whole.unsigned_abs()),
            "f" | "F" => format!("{real:.precision$}"),
            "e" => with_python_exponent(&format!("{real:.precision$e}")),
            _ => general(real, precision.max(1), self.kind.is_empty()),
        }
    }
}

fn in_thousands(mut number: String) -> String {
    let start = usize::from(number.starts_with('-'));
    let end = start + number[start..].bytes().take_while(u8::is_ascii_digit).count();
    (start + 1..end).rev().filter(|at| (end - at).is_multiple_of(3)).for_each(|at| number.insert(at, ','));
    number
}

/// The `g` format: `digits` significant digits, less the trailing zeros.
fn general(value: f64, digits: usize, keep_point: bool) -> String {
    let trim = |number: &str| {
        if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
            .to_owned()
    };
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i64 = exponent.parse().unwrap_or(0);
    if exponent < -4 || exponent >= digits as i64 - i64::from(keep_point) {
        return with_python_exponent(&format!("{}e{exponent}", trim(mantissa)));
    }
    let plain = trim(&format!("{value:.*}", (digits as i64 - 1 - exponent) as usize));
    if keep_point && !plain.contains('.') { plain + ".0" } else { plain }
}
