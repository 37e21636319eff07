//! Directives and macros. A macro is replaced by its tokens, as in C, so one that lacks brackets means what it does there.

use std::collections::BTreeMap;

use base::{Diagnostic, Result, Span, budget};
use ir::notation::{Text, TextBuilder};

use super::parse::{MAX_BRACKETS, too_much};
use super::tokens::{CToken, tokens};

const MAX_BYTES: usize = 32 << 10;
/// The most tokens that macros may stand for, in all.
const MAX_TOKENS: usize = 50_000;
const HEADERS: &str = include_str!("headers.h");

/// C with no directive and no macro.
pub struct Expanded<'s> {
    /// One space follows each token. What a macro stands for has the place of its use.
    pub text: Text,
    /// The macros for which a size could stand, with their values: each is one `int` from its first use to its last.
    pub numbers: Vec<(CToken<'s>, i32)>,
    pub warnings: Vec<Diagnostic>,
}

/// The macros in `sizes` stay as names.
pub fn expand<'s>(source: &'s str, sizes: &[&str]) -> Result<Expanded<'s>> {
    if source.len() > MAX_BYTES {
        return Err(too_much(Span::NONE, format!("{} KiB", MAX_BYTES >> 10)));
    }
    let mut expander = Expander { sizes, ..Expander::default() };
    expander.read(HEADERS)?;
    expander.numbers.clear();
    expander.read(source)?;
    let mut text = TextBuilder::default();
    for token in &expander.code {
        // The grammar takes no string, and counts the braces of the functions that it does not read.
        text.push_synthetic(if token.text.starts_with(['"', '\'']) { "\"" } else { token.text }, token.span);
        text.push_synthetic(" ", token.span);
    }
    Ok(Expanded { text: text.finish(Span::NONE), numbers: expander.numbers, warnings: expander.warnings })
}

#[derive(Default)]
struct Expander<'s, 'a> {
    sizes: &'a [&'a str],
    macros: BTreeMap<&'s str, CMacro<'s>>,
    conditionals: Vec<Conditional>,
    /// A header of the user's own may define any macro.
    has_own_header: bool,
    made: usize,
    code: Vec<CToken<'s>>,
    numbers: Vec<(CToken<'s>, i32)>,
    warnings: Vec<Diagnostic>,
}

#[derive(Clone)]
struct CMacro<'s> {
    parameters: Option<Vec<&'s str>>,
    body: Vec<CToken<'s>>,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    span: Span,
    is_live: bool,
    /// No later arm can be live.
    is_settled: bool,
}

/// A token, and the macros that made it, which do not apply to it again.
type Marked<'s> = (CToken<'s>, Vec<&'s str>);

impl<'s> Expander<'s, '_> {
    fn read(&mut self, source: &'s str) -> Result<()> {
        let (all, mut code) = (tokens(source).collect::<Result<Vec<_>>>()?, Vec::new());
        for line in all.chunk_by(|_, next| !next.starts_line) {
            if line[0].text == "#" {
                self.emit(std::mem::take(&mut code))?;
                self.directive(&line[1..], line[0].span.join(line[line.len() - 1].span))?;
            } else if self.is_live() {
                code.extend(line.iter().map(|token| (*token, Vec::new())));
            }
        }
        match self.conditionals.last() {
            Some(open) => Err(Diagnostic::error(open.span, "this has no `#endif`")),
            None => self.emit(code),
        }
    }

    fn is_live(&self) -> bool {
        self.conditionals.last().is_none_or(|it| it.is_live)
    }

    fn emit(&mut self, code: Vec<Marked<'s>>) -> Result<()> {
        let replaced = self.replace(code, 0)?;
        self.code.extend(replaced.into_iter().map(|(token, _)| token));
        Ok(())
    }

    fn directive(&mut self, line: &[CToken<'s>], span: Span) -> Result<()> {
        let words: Vec<&str> = line.iter().map(|token| token.text).collect();
        match words[..] {
            ["if" | "ifdef" | "ifndef", ..] => {
                let is_live = self.is_live() && self.holds(&words, span)?;
                self.conditionals.push(Conditional { span, is_live, is_settled: is_live || !self.is_live() });
            }
            [word @ ("elif" | "else" | "endif"), ..] => {
                let stray = || Diagnostic::error(span, "this follows no `#if`");
                let open = self.conditionals.pop().ok_or_else(stray)?;
                if word != "endif" {
                    let is_live = !open.is_settled && self.holds(&words, span)?;
                    self.conditionals.push(Conditional {
                        is_live,
                        is_settled: open.is_settled || is_live,
                        ..open
                    });
                }
            }
            _ if !self.is_live() => {}
            ["define", _, ..] => self.define(line[1], &line[2..], span)?,
            ["undef", name] => {
                self.macros.remove(name);
                self.numbers.retain(|(number, _)| number.text != name);
            }
            ["include", header, ..] => self.has_own_header |= header != "<",
            ["pragma", "omp" | "acc" | "ivdep", ..] | ["pragma", "GCC", "ivdep"] => {
                let message = "this pragma is passed over, so its loop is taken to run in order";
                self.warnings.push(Diagnostic::warning(span, message));
            }
            [] | ["pragma", ..] => {}
            _ => return Err(Diagnostic::error(span, "this directive is not understood")),
        }
        Ok(())
    }

    /// Whether the arm that this directive opens is chosen.
    fn holds(&self, words: &[&str], span: Span) -> Result<bool> {
        let refusal = |why: String| Diagnostic::error(span, why).hint("keep only the arm that is meant");
        let is_defined = |name: &str| {
            let is_foreign =
                self.has_own_header || name.starts_with('_') && !matches!(name, "_OPENMP" | "__cplusplus");
            match self.macros.contains_key(name) {
                false if is_foreign => Err(refusal(format!("a header or the compiler may define `{name}`"))),
                found => Ok(found),
            }
        };
        match *words {
            ["else"] => Ok(true),
            ["ifdef", name] | [_, "defined", name] | [_, "defined", "(", name, ")"] => is_defined(name),
            ["ifndef", name] | [_, "!", "defined", name] | [_, "!", "defined", "(", name, ")"] => {
                Ok(!is_defined(name)?)
            }
            [_, word] if let Some(value) = self.macros.get(word).map_or(whole(word), CMacro::number) => {
                Ok(value != 0)
            }
            _ => Err(refusal("this condition is more than a number or one `defined`".to_owned())),
        }
    }

    fn define(&mut self, name: CToken<'s>, rest: &[CToken<'s>], span: Span) -> Result<()> {
        let mut defined = CMacro { parameters: None, body: rest.to_vec() };
        if rest.first().is_some_and(|next| next.text == "(" && next.span.start == name.span.end) {
            let unclosed = || Diagnostic::error(span, "this macro's parameters have no end");
            let end = rest.iter().position(|token| token.text == ")").ok_or_else(unclosed)?;
            defined.parameters =
                Some(rest[1..end].iter().map(|it| it.text).filter(|it| *it != ",").collect());
            defined.body.drain(..=end);
        }
        budget::spend(self.code.len());
        let is_new = !self.macros.contains_key(name.text) && self.code.iter().all(|it| it.text != name.text);
        self.numbers.retain(|(number, _)| number.text != name.text);
        self.numbers.extend(defined.number().filter(|_| is_new).map(|value| (name, value)));
        self.macros.insert(name.text, defined);
        budget::check()
    }

    /// `depth` counts the macros in whose arguments these tokens stand.
    fn replace(&mut self, mut pending: Vec<Marked<'s>>, depth: usize) -> Result<Vec<Marked<'s>>> {
        let mut done = Vec::new();
        pending.reverse();
        while let Some((token, mut makers)) = pending.pop() {
            let is_called = pending.last().is_some_and(|(next, _)| next.text == "(");
            let applies = |it: &&CMacro| {
                (it.parameters.is_none() || is_called)
                    && !makers.contains(&token.text)
                    && !self.sizes.contains(&token.text)
            };
            let Some(CMacro { parameters, body }) = self.macros.get(token.text).filter(applies).cloned()
            else {
                done.push((token, makers));
                continue;
            };
            makers.push(token.text);
            if depth.max(makers.len()) > MAX_BRACKETS {
                return Err(too_much(token.span, format!("{MAX_BRACKETS} levels of macros")));
            }
            let (mut span, mut arguments) = (token.span, BTreeMap::new());
            if let Some(parameters) = parameters {
                let given = take_arguments(&mut pending, parameters.len(), &mut span)?;
                for (parameter, argument) in parameters.into_iter().zip(given) {
                    arguments.insert(parameter, self.replace(argument, depth + 1)?);
                }
            }
            for part in body.iter().rev() {
                let own = [(*part, Vec::new())];
                let parts = arguments.get(part.text).map_or(&own[..], Vec::as_slice);
                self.made += parts.len().max(1);
                if self.made > MAX_TOKENS {
                    return Err(too_much(span, format!("{MAX_TOKENS} tokens that come from macros")));
                }
                let marked = |(part, earlier): &Marked<'s>| {
                    // Only a macro's own name needs to know what made it.
                    let marks = self.macros.contains_key(part.text).then(|| [&earlier[..], &makers].concat());
                    (CToken { span, ..*part }, marks.unwrap_or_default())
                };
                pending.extend(parts.iter().rev().map(marked));
            }
        }
        Ok(done)
    }
}

impl CMacro<'_> {
    fn number(&self) -> Option<i32> {
        match self.body.iter().map(|token| token.text).collect::<Vec<_>>()[..] {
            [digits] | ["(", digits, ")"] if self.parameters.is_none() => whole(digits),
            _ => None,
        }
    }
}

/// A leading zero would make it octal.
fn whole(digits: &str) -> Option<i32> {
    digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0'))
}

/// Takes a macro's bracketed arguments off the end of `pending`, and stretches `span` over them.
fn take_arguments<'s>(
    pending: &mut Vec<Marked<'s>>,
    count: usize,
    span: &mut Span,
) -> Result<Vec<Vec<Marked<'s>>>> {
    let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
    pending.pop();
    while let Some(marked) = pending.pop() {
        match marked.0.text {
            "," if depth == 0 => arguments.push(std::mem::take(&mut argument)),
            ")" if depth == 0 => {
                *span = span.join(marked.0.span);
                arguments.extend((count > 0 || !argument.is_empty()).then_some(argument));
                return match arguments.len() {
                    given if given == count => Ok(arguments),
                    given => Err(Diagnostic::error(
                        *span,
                        format!("this macro takes {count} arguments, not {given}"),
                    )),
                };
            }
            text => {
                depth += i32::from(text == "(") - i32::from(text == ")");
                argument.push(marked);
            }
        }
    }
    Err(Diagnostic::error(*span, "this macro's arguments have no end"))
}
