//! Replacing macros by their tokens, with C's rules for arguments, `#`, `##` and rescanning.

use std::collections::BTreeMap;
use std::rc::Rc;

use base::{Diagnostic, Result, Span, budget};

use crate::import::c::tokens::{CToken, Word, is_name, ranges, too_much, word};

/// The most tokens that macros may take and give, in all.
const MAX_TOKENS: usize = 1_000_000;
/// The most macros that may be at work within one another.
const MAX_LEVELS: usize = 100;
/// The most bytes that `#` and `##` may make, in all.
const MAX_MADE_BYTES: usize = 1 << 20;
/// It follows a macro's tokens, and ends the time in which that macro does not apply.
const END_OF_MACRO: Word = "";

#[derive(Default)]
pub struct Macros {
    defined: BTreeMap<Word, Rc<CMacro>>,
    /// Those whose tokens are being rescanned, innermost last.
    active: Vec<Word>,
    handled: usize,
    made_bytes: usize,
    /// Those whose values have decided something, so that no size can stand for them.
    pub consulted: Vec<Word>,
}

struct CMacro {
    parameters: Option<Vec<Word>>,
    /// Its last parameter takes all further arguments.
    is_variadic: bool,
    body: Vec<CToken>,
}

impl Macros {
    pub fn has(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    /// Takes what follows `#define`.
    pub fn define(&mut self, line: &[CToken], span: Span) -> Result<()> {
        let Some((name, mut body)) = line.split_first().filter(|(name, _)| is_name(name.text)) else {
            return Err(Diagnostic::error(span, "a macro needs a name"));
        };
        let (mut parameters, mut is_variadic) = (None, false);
        if body.first().is_some_and(|next| next.text == "(" && !next.is_spaced) {
            let unclosed = || Diagnostic::error(span, "this macro's parameters have no end");
            let end = body.iter().position(|token| token.text == ")").ok_or_else(unclosed)?;
            let named =
                |it: &[CToken]| it.first().map(|it| if it.text == "..." { "__VA_ARGS__" } else { it.text });
            parameters = Some(body[1..end].split(|it| it.text == ",").filter_map(named).collect());
            (is_variadic, body) = (body[end - 1].text == "...", &body[end + 1..]);
        }
        let mut body = body.to_vec();
        let plain = match &mut body[..] {
            [digits] | [CToken { text: "(", .. }, digits, CToken { text: ")", .. }] => Some(digits),
            _ => None,
        };
        // A leading zero would make it octal.
        let is_whole = |it: &&mut CToken| it.text.parse::<i32>().is_ok() && !it.text.starts_with('0');
        plain
            .filter(|it| parameters.is_none() && is_whole(it))
            .into_iter()
            .for_each(|it| it.named = Some(name.text));
        self.defined.insert(name.text, Rc::new(CMacro { parameters, is_variadic, body }));
        Ok(())
    }

    /// `depth` counts the macros in whose arguments these tokens stand.
    pub fn replace(&mut self, mut pending: Vec<CToken>, depth: usize) -> Result<Vec<CToken>> {
        let mut done = Vec::new();
        pending.reverse();
        while let Some(token) = self.take(&mut pending) {
            let Some(called) = self.defined.get(token.text).filter(|_| !token.is_painted).cloned() else {
                done.push(token);
                continue;
            };
            let (mut span, mut arguments) = (token.span, Vec::new());
            if let Some(parameters) = &called.parameters {
                if pending.iter().rfind(|it| it.text != END_OF_MACRO).is_none_or(|it| it.text != "(") {
                    done.push(token);
                    continue;
                }
                arguments =
                    self.take_arguments(&mut pending, parameters.len(), called.is_variadic, &mut span)?;
            }
            if depth.max(self.active.len()) >= MAX_LEVELS {
                return Err(too_much(span, MAX_LEVELS, "levels of macros"));
            }
            let replacement = self.substituted(&called, &arguments, CToken { span, ..token }, depth)?;
            self.active.push(token.text);
            pending.push(CToken::default());
            pending.extend(replacement.into_iter().rev());
        }
        Ok(done)
    }

    fn take(&mut self, pending: &mut Vec<CToken>) -> Option<CToken> {
        loop {
            let token = pending.pop()?;
            if token.text != END_OF_MACRO {
                return Some(CToken {
                    is_painted: token.is_painted || self.active.contains(&token.text),
                    ..token
                });
            }
            self.active.pop();
        }
    }

    fn count(&mut self, tokens: usize, span: Span) -> Result<()> {
        self.handled += tokens;
        if self.handled > MAX_TOKENS {
            return Err(too_much(span, MAX_TOKENS, "tokens that pass through macros"));
        }
        budget::spend(tokens);
        budget::check()
    }

    /// Takes a macro's bracketed arguments off the end of `pending`, and stretches `span` over them.
    fn take_arguments(
        &mut self,
        pending: &mut Vec<CToken>,
        count: usize,
        is_variadic: bool,
        span: &mut Span,
    ) -> Result<Vec<Vec<CToken>>> {
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        self.take(pending);
        while let Some(token) = self.take(pending) {
            self.count(1, *span)?;
            match token.text {
                "," if depth == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut argument))
                }
                ")" if depth == 0 => {
                    *span = span.join(token.span);
                    arguments.extend((count > 0 || !argument.is_empty()).then_some(argument));
                    arguments.extend((is_variadic && arguments.len() + 1 == count).then(Vec::new));
                    let message = format!("this macro takes {count} arguments, not {}", arguments.len());
                    return if arguments.len() == count {
                        Ok(arguments)
                    } else {
                        Err(Diagnostic::error(*span, message))
                    };
                }
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    argument.push(token);
                }
            }
        }
        Err(Diagnostic::error(*span, "this macro's arguments have no end"))
    }

    /// The body with its arguments in place. Its own tokens take the place of `call`.
    fn substituted(
        &mut self,
        called: &CMacro,
        arguments: &[Vec<CToken>],
        call: CToken,
        depth: usize,
    ) -> Result<Vec<CToken>> {
        let place = |token: &CToken| called.parameters.iter().flatten().position(|it| *it == token.text);
        let rest = arguments.last().filter(|_| called.is_variadic);
        let body = with_options(&called.body, rest.is_some_and(|rest| !rest.is_empty()));
        let (mut replaced, mut result) = (vec![None; arguments.len()], Vec::<CToken>::new());
        let (mut tokens, mut is_pasted, mut has_left) = (body.iter().peekable(), false, false);
        while let Some(token) = tokens.next() {
            budget::spend(arguments.len());
            let own = CToken { span: call.span, is_included: call.is_included, ..*token };
            let mut piece = match (token.text, place(token), tokens.peek().and_then(|next| place(next))) {
                ("##", ..) => {
                    is_pasted = true;
                    continue;
                }
                ("#", _, Some(at)) => {
                    tokens.next();
                    vec![CToken { text: self.made(&stringified(&arguments[at]), call.span)?, ..own }]
                }
                (_, Some(at), _) if is_pasted || tokens.peek().is_some_and(|next| next.text == "##") => {
                    arguments[at].clone()
                }
                (_, Some(at), _) => match &mut replaced[at] {
                    Some(tokens) => Vec::clone(tokens),
                    none => none.insert(self.replace(arguments[at].clone(), depth + 1)?).clone(),
                },
                _ => vec![own],
            };
            self.count(piece.len() + 1, call.span)?;
            let is_left_next = !piece.is_empty() || is_pasted && has_left;
            if std::mem::take(&mut is_pasted) && has_left {
                self.paste(&mut result, &mut piece, call.span)?;
            }
            has_left = is_left_next;
            result.extend(piece);
        }
        Ok(result)
    }

    /// Joins the last token of `left` and the first of `right`. As in gcc, `, ## __VA_ARGS__` drops a needless comma.
    fn paste(&mut self, left: &mut Vec<CToken>, right: &mut [CToken], span: Span) -> Result<()> {
        match (left.last().copied(), right.first_mut()) {
            (Some(CToken { text: ",", .. }), None) => drop(left.pop()),
            (Some(last), Some(first)) if last.text != "," => {
                let text = [last.text, first.text].concat();
                if ranges(&text).next().is_none_or(|(range, _)| range.len() != text.len()) {
                    return Err(Diagnostic::error(
                        span,
                        format!("`##` makes `{text}`, which is not one token"),
                    ));
                }
                self.consulted.extend(last.named.into_iter().chain(first.named));
                *first =
                    CToken { text: self.made(&text, span)?, span, is_painted: false, named: None, ..last };
                left.pop();
            }
            _ => {}
        }
        Ok(())
    }

    fn made(&mut self, text: &str, span: Span) -> Result<Word> {
        self.made_bytes += text.len();
        match self.made_bytes > MAX_MADE_BYTES {
            true => Err(too_much(span, MAX_MADE_BYTES >> 10, "KiB that `#` and `##` make")),
            false => Ok(word(text)),
        }
    }
}

/// A body in which what `__VA_OPT__` brackets is kept or dropped.
fn with_options(body: &[CToken], is_kept: bool) -> Vec<CToken> {
    let (mut depth, mut is_inside) = (0, false);
    let stays = |token: &CToken| {
        if !is_inside {
            is_inside = token.text == "__VA_OPT__";
            return !is_inside;
        }
        let before = depth;
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        is_inside = depth > 0;
        is_kept && before > 0 && is_inside
    };
    budget::spend(body.len());
    body.iter().copied().filter(stays).collect()
}

/// The tokens as they were written.
pub fn spelt(tokens: &[CToken]) -> String {
    let mut text = String::new();
    for token in tokens {
        text += if token.is_spaced && !text.is_empty() { " " } else { "" };
        text += token.text;
        if text.len() > MAX_MADE_BYTES {
            break;
        }
    }
    text
}

fn stringified(tokens: &[CToken]) -> String {
    format!("\"{}\"", spelt(tokens).replace('\\', "\\\\").replace('"', "\\\""))
}
