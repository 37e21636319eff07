//! The methods of strings, and the pymbolic expressions that we hold as strings.

use base::{Diagnostic, Result, Span};
use ir::notation::{Text, TextBuilder};

use super::arguments::Arguments;
use super::budget::{Budget, check_items, check_string};
use super::operators::iterate;
use super::value::{Kind, unevaluated};
use super::{Value, format};

pub fn concatenate<'a>(parts: impl IntoIterator<Item = &'a Text>, span: Span) -> Result<Value> {
    let mut out = TextBuilder::default();
    for part in parts {
        out.push(part);
        check_string(out.bytes(), span)?;
    }
    Ok(Kind::String(out.finish(span)).at(span))
}

fn join(parts: &[Text], separator: &Text, span: Span) -> Result<Value> {
    concatenate(parts.iter().flat_map(|part| [separator, part]).skip(1), span)
}

pub fn call(text: &Text, method: &str, arguments: &Arguments, budget: &Budget) -> Result<Value> {
    let (span, source) = (arguments.span, text.as_str());
    budget.spend(source.len(), span)?;
    if let "startswith" | "endswith" = method {
        let [wanted] = arguments.positional.as_slice() else { return Err(lacking(method, span)) };
        let mut is_found = false;
        for end in wanted.collection().map_or_else(|| vec![wanted.clone()], |ends| ends.items()) {
            let end = end.text()?;
            budget.spend(end.as_str().len(), span)?;
            is_found |= if method == "startswith" {
                source.starts_with(end.as_str())
            } else {
                source.ends_with(end.as_str())
            };
        }
        return Ok(Value::boolean(is_found, span));
    }
    let part = |part: &str| Kind::String(text.part(part)).at(span);
    let list = |parts: Vec<&str>| {
        check_items(parts.len(), span).map(|()| Value::list(parts.into_iter().map(part).collect(), span))
    };
    let pattern = arguments
        .optional(0, "sep")
        .filter(|_| !matches!(method, "format" | "join"))
        .map(Value::text)
        .transpose()?;
    let pattern = pattern.as_ref().map(Text::as_str);
    let is_trimmed = |c: char| pattern.map_or(c.is_whitespace(), |letters| letters.contains(c));
    let pieces = |index: usize| {
        let count = arguments.optional(index, "maxsplit").map_or(Ok(-1), Value::int);
        count.map(|count| usize::try_from(count).map_or(usize::MAX, |count| count.saturating_add(1)))
    };
    Ok(match (method, pattern) {
        ("format", _) => format::braces(text, arguments)?,
        ("join", _) => join(
            &iterate(arguments.get(0)?, budget)?.iter().map(Value::text).collect::<Result<Vec<_>>>()?,
            text,
            span,
        )?,
        ("replace", Some(old)) => {
            let kept: Vec<Text> = source.splitn(pieces(2)?, old).map(|kept| text.part(kept)).collect();
            join(&kept, &arguments.get(1)?.text()?, span)?
        }
        ("split", Some(separator)) => list(source.splitn(pieces(1)?, separator).collect())?,
        ("split", None) if pieces(1)? == usize::MAX => list(source.split_whitespace().collect())?,
        ("splitlines", None) => list(source.lines().collect())?,
        ("strip", _) => part(source.trim_matches(is_trimmed)),
        ("lstrip", _) => part(source.trim_start_matches(is_trimmed)),
        ("rstrip", _) => part(source.trim_end_matches(is_trimmed)),
        ("removeprefix", Some(prefix)) => part(source.strip_prefix(prefix).unwrap_or(source)),
        ("removesuffix", Some(suffix)) => part(source.strip_suffix(suffix).unwrap_or(source)),
        ("upper", None) => Value::string(&source.to_uppercase(), text.span()),
        ("lower", None) => Value::string(&source.to_lowercase(), text.span()),
        ("isdigit", None) => {
            Value::boolean(!source.is_empty() && source.chars().all(|c| c.is_ascii_digit()), span)
        }
        ("count", Some(wanted)) => Value::integer(source.matches(wanted).count(), span),
        ("find" | "index", Some(wanted)) if method == "find" || source.contains(wanted) => {
            Value::integer(source.find(wanted).map_or(-1, |at| source[..at].chars().count() as i64), span)
        }
        _ => return Err(lacking(method, span)),
    })
}

fn lacking(method: &str, span: Span) -> Diagnostic {
    unevaluated(span, format_args!("this call of `{method}`"))
}

/// An expression spelled with `operands` in the gaps between the pieces of `syntax`.
pub fn symbolic(syntax: &[&str], operands: &[Value], span: Span) -> Result<Value> {
    let mut out = TextBuilder::default();
    for (index, piece) in syntax.iter().enumerate() {
        out.push_synthetic(piece, span);
        operands.get(index).map_or(Ok(()), |operand| format::show(operand, false, 0, &mut out))?;
    }
    Ok(Kind::Symbolic(out.finish(span)).at(span))
}

/// The expression `head(items)` or `head[items]`.
pub fn applied(head: &Value, [open, close]: [&str; 2], mut items: Vec<Value>, span: Span) -> Result<Value> {
    let mut syntax = vec!["", open];
    syntax.extend(items.iter().skip(1).map(|_| ", ").chain([close]));
    items.insert(0, head.clone());
    symbolic(&syntax, &items, span)
}
