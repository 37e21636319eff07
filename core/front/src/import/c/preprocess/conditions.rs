//! `#if` and its kin.

use base::{Diagnostic, Result, Span};

use super::Preprocessor;
use crate::import::c::tokens::{CToken, DOUBT, Word, is_name, word};
use crate::import::c::{parse, standard};

/// An `#if` whose `#endif` is still to come.
pub(super) struct Conditional {
    pub span: Span,
    pub is_live: bool,
    /// No later arm can be live.
    is_settled: bool,
    /// The token that says why another arm may be the right one.
    pub doubt: Option<Word>,
}

impl Preprocessor<'_> {
    pub(super) fn is_live(&self) -> bool {
        self.conditionals.last().is_none_or(|it| it.is_live)
    }

    /// `is_guard` says that the next line defines the name which this one tests, as nothing.
    pub(super) fn open_conditional(&mut self, line: &[CToken], span: Span, is_guard: bool) -> Result<()> {
        let (is_settled, doubt) = (!self.is_live(), self.conditionals.last().and_then(|it| it.doubt));
        self.undefined.extend(line.get(1).filter(|_| is_guard).map(|name| name.text));
        self.open_arm(Conditional { span, is_live: false, is_settled, doubt }, line, span)
    }

    pub(super) fn open_arm(&mut self, mut open: Conditional, line: &[CToken], span: Span) -> Result<()> {
        let mut doubt = None;
        open.is_live = !open.is_settled && self.holds(line, span, &mut doubt)?;
        self.code.extend(doubt.map(|text| CToken { text, span, ..CToken::default() }));
        self.conditionals.push(Conditional {
            is_settled: open.is_settled || open.is_live,
            doubt: open.doubt.or(doubt),
            ..open
        });
        Ok(())
    }

    /// Whether the arm that this directive opens is chosen.
    fn holds(&mut self, line: &[CToken], span: Span, doubt: &mut Option<Word>) -> Result<bool> {
        let [directive, rest @ ..] = line else { return Ok(false) };
        if let (Some(test), [name, ..]) = (directive.text.strip_suffix("def"), rest) {
            return Ok(self.is_defined(name.text, doubt) != test.ends_with('n'));
        } else if directive.text == "else" {
            return Ok(true);
        }
        // A macro may bring a `defined` of its own.
        let tested = self.with_tests_made(rest, doubt);
        let replaced = self.macros.replace(tested, 0)?;
        let mut tokens = self.with_tests_made(&replaced, doubt);
        for token in &mut tokens {
            self.macros.consulted.extend(token.named);
            if token.text.starts_with(DOUBT) {
                (*doubt, token.text) = (Some(token.text), "0");
            } else if is_name(token.text) {
                self.is_defined(token.text, doubt);
                token.text = "0";
            }
        }
        let value = parse::expression(&tokens).ok().and_then(|it| it.constant());
        let refusal = || Diagnostic::error(span, "this condition is no constant integer");
        Ok(value.or(doubt.map(|_| (0, false))).ok_or_else(refusal)?.0 != 0)
    }

    /// With a number for each `defined X` and each `__has_…(X)`. Of those, only the standard headers are had.
    fn with_tests_made(&self, mut rest: &[CToken], doubt: &mut Option<Word>) -> Vec<CToken> {
        let mut tokens = Vec::new();
        while let [first, after @ ..] = rest {
            let (holds, length) = match (first.text, after) {
                ("defined", [CToken { text: "(", .. }, name, CToken { text: ")", .. }, ..]) => {
                    (Some(self.is_defined(name.text, doubt)), 3)
                }
                ("defined", [name, ..]) => (Some(self.is_defined(name.text, doubt)), 1),
                (test, [CToken { text: "(", .. }, ..]) if test.starts_with("__has_") => {
                    let end = after.iter().position(|it| it.text == ")").unwrap_or(after.len() - 1);
                    let asked = after.get(1..end).and_then(super::header_name);
                    (Some(asked.is_some_and(|(name, _)| standard::is_header(&name))), end + 1)
                }
                _ => (None, 0),
            };
            let text = holds.map_or(first.text, |holds| if holds { "1" } else { "0" });
            tokens.push(CToken { text, ..*first });
            rest = &after[length..];
        }
        tokens
    }

    fn is_defined(&self, name: Word, doubt: &mut Option<Word>) -> bool {
        let is_defined = self.macros.has(name);
        if let Some(reason) = self.doubtful.get(name) {
            *doubt = Some(reason);
        } else if standard::is_like_a_constant(name)
            && !(is_defined
                || name.starts_with("__")
                || self.included.is_empty()
                || self.undefined.contains(name))
            && standard::constants(None).all(|(known, _)| known != name)
        {
            *doubt =
                Some(word(&format!("{DOUBT}this depends on `{name}`, which a standard header may define")));
        } else if let Some(header) = self.missing.first()
            && !(is_defined || name.starts_with('_') || self.undefined.contains(name))
        {
            *doubt = Some(word(&format!(
                "{DOUBT}this depends on `{name}`, which the missing `{header}` may define"
            )));
        }
        is_defined
    }
}
