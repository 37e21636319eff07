//! A place in a statement, and the expressions that start there.

use base::{Cause, Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, UnaryOp};
use ir::notation::Text;

use crate::import::fortran::syntax::{Form, Node, Word};
use crate::import::words::refuse;

/// How deep brackets and constructs may nest.
pub const MAX_NESTING: usize = 64;
/// The most operators from the root of an expression to a leaf.
pub const MAX_DEPTH: usize = 250;
const NOT: u8 = 4;
const PRODUCT: u8 = 7;

/// Each with its precedence. No spelling starts with an earlier one.
const OPERATORS: [(&str, BinaryOp, u8); 22] = {
    use BinaryOp::*;
    [
        (".eqv.", Eq, 1),
        (".neqv.", Ne, 1),
        (".xor.", Ne, 1),
        (".or.", Or, 2),
        (".and.", And, 3),
        (".eq.", Eq, 5),
        (".ne.", Ne, 5),
        (".lt.", Lt, 5),
        (".le.", Le, 5),
        (".gt.", Gt, 5),
        (".ge.", Ge, 5),
        ("==", Eq, 5),
        ("/=", Ne, 5),
        ("<=", Le, 5),
        (">=", Ge, 5),
        ("<", Lt, 5),
        (">", Gt, 5),
        ("+", Add, 6),
        ("-", Sub, 6),
        ("**", Pow, 8),
        ("*", Mul, PRODUCT),
        ("/", Div, PRODUCT),
    ]
};

pub fn too_much(span: Span, most: usize, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("this has more than {most} {what}")).because(Cause::Limit)
}

pub fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub struct Cursor<'t> {
    pub text: &'t Text,
    lower: String,
    pub at: usize,
    depth: usize,
    /// Names are spelt in lower case, as loopy spells those of fixed form.
    folds_case: bool,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t Text, folds_case: bool) -> Self {
        Self { text, lower: text.as_str().to_ascii_lowercase(), at: 0, depth: 0, folds_case }
    }

    /// In lower case.
    pub fn rest(&self) -> &str {
        &self.lower[self.at..]
    }

    pub fn sees(&self, word: &str) -> bool {
        self.rest().starts_with(word)
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_there = self.sees(word);
        self.at += if is_there { word.len() } else { 0 };
        is_there
    }

    /// The first of these words, which blanks separate, that stands here.
    pub fn eat_any(&mut self, words: &'static str) -> Option<&'static str> {
        words.split(' ').find(|word| self.eat(word))
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    pub fn end(&self) -> Result<()> {
        if self.rest().is_empty() { Ok(()) } else { self.expected("the end of the statement") }
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        let Some(next) = self.rest().chars().next() else {
            return refuse(self.text.span(), format!("this statement ends where {what} is expected"));
        };
        let message = match next {
            '%' => "a kernel has no derived types; pass the component as an argument".to_owned(),
            '&' if ["&lt", "&gt", "&amp"].iter().any(|it| self.sees(it)) => {
                "this is HTML's way to write a character; copy the code from the page as it is shown"
                    .to_owned()
            }
            '&' => "`&` continues a line of free form only at its end".to_owned(),
            ' '..='~' => format!("{what} is expected here"),
            _ => format!("the character U+{:04X} has no meaning in Fortran", u32::from(next)),
        };
        refuse(self.text.span_of(self.at..self.at + next.len_utf8()), &message)
    }

    pub fn since(&self, start: usize) -> Span {
        self.text.span_of(start..self.at)
    }

    fn take_while(&mut self, test: fn(char) -> bool) -> &str {
        let start = self.at;
        self.at += self.rest().find(|letter| !test(letter)).unwrap_or(self.rest().len());
        &self.lower[start..self.at]
    }

    pub fn digits(&mut self) -> Option<u32> {
        self.take_while(|letter| letter.is_ascii_digit()).parse().ok()
    }

    pub fn word(&mut self) -> Result<Word> {
        let start = self.at;
        if !self.rest().starts_with(|first: char| first.is_ascii_alphabetic()) {
            return self.expected("a name");
        }
        let key = Name::new(self.take_while(is_word_letter));
        let spelling = if self.folds_case { key } else { Name::new(&self.text.as_str()[start..self.at]) };
        Ok(Word { key, spelling, span: self.since(start) })
    }

    /// A name, if `mark` follows it once.
    pub fn word_before(&mut self, mark: &str) -> Option<Word> {
        let start = self.at;
        let is_name = self.rest().starts_with(|first: char| first.is_ascii_alphabetic());
        let word = is_name.then(|| self.word().ok()).flatten().filter(|_| self.eat(mark) && !self.sees(mark));
        self.at = if word.is_some() { self.at } else { start };
        word
    }

    /// Passes over the brackets that open here, if any do, whatever they hold.
    pub fn skip_brackets(&mut self) -> bool {
        let is_there = self.sees("(");
        if is_there {
            self.at += outside_brackets(&self.rest()[1..], ")").map_or(self.rest().len(), |at| at + 2);
        }
        is_there
    }

    /// All that are left, outside strings.
    pub fn names(&mut self) -> Vec<Node> {
        let mut names = Vec::new();
        while let Some(next) = self.rest().chars().next() {
            match next {
                'a'..='z' => names.extend(self.word().map(Node::from)),
                '\'' | '"' => self.at += self.rest()[1..].find(next).map_or(1, |length| length + 2),
                _ => self.at += next.len_utf8(),
            }
        }
        names
    }

    /// Goes on to the next comma of the statement's own list.
    pub fn skip_item(&mut self) {
        self.at += outside_brackets(self.rest(), ",").unwrap_or(self.rest().len());
        self.depth = 0;
    }

    /// Whether the rest is an assignment, which any keyword may seem to start.
    pub fn is_assignment(&mut self) -> bool {
        let start = self.at;
        while !self.take_while(is_word_letter).is_empty() {
            while self.skip_brackets() {}
            if !self.eat("%") {
                break;
            }
        }
        let assigns = self.at > start && self.eat("=") && outside_brackets(self.rest(), ",").is_none();
        self.at = start;
        assigns
    }

    pub fn expr(&mut self) -> Result<Node> {
        self.operation(0)
    }

    /// Items in brackets.
    pub fn items(&mut self) -> Result<Vec<Node>> {
        self.expect("(")?;
        self.items_until(")")
    }

    pub fn items_until(&mut self, close: &str) -> Result<Vec<Node>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(self.item()?);
        }
        Ok(items)
    }

    fn item(&mut self) -> Result<Node> {
        let (start, keyword) = (self.at, self.word_before("="));
        self.eat(if keyword.is_some() { ">" } else { "" });
        let mut parts = Vec::new();
        while parts.is_empty() || parts.len() < 3 && self.eat(":") {
            let is_absent = self.sees(":") || !parts.is_empty() && self.rest().starts_with([',', ')']);
            parts.push(match self.eat("*") {
                true => Node { span: self.since(self.at - 1), ..Node::absent() },
                false if is_absent => Node::absent(),
                false => self.expr()?,
            });
        }
        if parts.len() > 1 {
            parts.resize(3, Node::absent());
            parts = vec![Node::new(Form::Range, parts, self.since(start))];
        }
        Ok(match keyword {
            Some(word) => Node::new(Form::Keyword(word), parts, self.since(start)),
            None => Node { span: self.since(start), ..parts.remove(0) },
        })
    }

    /// One whose operators have at least this precedence.
    fn operation(&mut self, least: u8) -> Result<Node> {
        let start = self.at;
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(too_much(self.text.span(), MAX_NESTING, "levels of brackets"));
        }
        let mut left = match self.eat_any(".not. - +") {
            Some(sign) => {
                let (form, level) = match sign {
                    "-" => (Form::Unary(UnaryOp::Neg), PRODUCT),
                    "+" => (Form::Group, PRODUCT),
                    _ => (Form::Unary(UnaryOp::Not), NOT),
                };
                Node::new(form, vec![self.operation(least.max(level))?], self.since(start))
            }
            None => self.primary()?,
        };
        while let Some(&(spelling, op, level)) = OPERATORS.iter().find(|(spelling, ..)| self.sees(spelling))
            && level >= least
            && !self.sees("/)")
        {
            self.eat(spelling);
            let right = self.operation(level + u8::from(op != BinaryOp::Pow))?;
            left = Node::new(Form::Binary(op), vec![left, right], self.since(start));
            if left.depth > MAX_DEPTH {
                return Err(too_much(left.span, MAX_DEPTH, "operators in a row"));
            }
        }
        self.depth -= 1;
        Ok(left)
    }

    pub fn primary(&mut self) -> Result<Node> {
        let start = self.at;
        let (form, parts) = match self.eat_any(".true. .false. (/ [ ( ' \"") {
            Some("(/") => (Form::List, self.items_until("/)")?),
            Some("[") => (Form::List, self.items_until("]")?),
            Some("(") => self.group()?,
            Some(quote @ ("'" | "\"")) => (self.letters(quote)?, Vec::new()),
            Some(truth) => (Form::Logical(truth == ".true."), self.kind()?),
            None if self.rest().trim_start_matches('.').starts_with(|it: char| it.is_ascii_digit()) => {
                (self.number(), self.kind()?)
            }
            None => {
                let word = self.word().or_else(|_| self.expected("a value"))?;
                if self.sees("(") {
                    (Form::Apply(word), self.items()?)
                } else {
                    (Form::Name(word), Vec::new())
                }
            }
        };
        Ok(Node::new(form, parts, self.since(start)))
    }

    fn group(&mut self) -> Result<(Form, Vec<Node>)> {
        let mut items = self.items_until(")")?;
        let Some(at) = items.iter().position(|item| item.keyword().0.is_some()) else {
            return Ok((Form::Group, items));
        };
        let mut parts = items.split_off(at);
        let (counter, first) = parts[0].keyword();
        let head = [counter.map_or_else(Node::absent, Node::from), first.clone()];
        parts.splice(..1, head);
        if !(3..=4).contains(&parts.len()) {
            return refuse(parts[0].span, "a counter takes a first value, a last one, and perhaps a step");
        }
        parts.resize(4, Node::absent());
        parts.extend(items);
        Ok((Form::Implied, parts))
    }

    fn letters(&mut self, quote: &str) -> Result<Form> {
        let (start, mut length) = (self.at, 0);
        loop {
            let Some(more) = self.rest().find(quote) else {
                return refuse(self.since(start - 1), "this string has no end");
            };
            (self.at, length) = (self.at + more + 1, length + more);
            if !self.eat(quote) {
                let first = if length == 0 { b' ' } else { self.text.as_str().as_bytes()[start] };
                return Ok(Form::Letters(first, length <= 1));
            }
            length += 1;
        }
    }

    fn number(&mut self) -> Form {
        let start = self.at;
        self.digits();
        // The point of `1.eq.2` belongs to the operator.
        if !OPERATORS.iter().any(|(spelling, ..)| self.sees(spelling)) && self.eat(".") {
            self.digits();
        }
        let before = self.at;
        if self.eat_any("e+ e- d+ d- e d").is_some() && self.digits().is_none() {
            self.at = before;
        }
        Form::Number(Name::new(&self.lower[start..self.at]))
    }

    fn kind(&mut self) -> Result<Vec<Node>> {
        if !self.eat("_") {
            return Ok(Vec::new());
        }
        let start = self.at;
        Ok(vec![match self.digits() {
            Some(kind) => Node::new(Form::Number(Name::new(kind.to_string())), Vec::new(), self.since(start)),
            None => self.word()?.into(),
        }])
    }
}

/// The first place of `mark` that is in no brackets and no string.
fn outside_brackets(text: &str, mark: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0, None);
    text.bytes().position(|byte| {
        match (quote, byte) {
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            _ if depth == 0 && mark.as_bytes() == [byte] => return true,
            (_, b'\'' | b'"') => quote = Some(byte),
            (_, b'(' | b'[') => depth += 1,
            (_, b')' | b']') => depth -= 1,
            _ => {}
        }
        false
    })
}
