//! Declarations and the names of types.

use std::rc::Rc;

use base::{Diagnostic, Result};
use ir::kernel::Scalar;

use super::{Binding, CParser};
use crate::import::c::standard::{self};
use crate::import::c::syntax::{CType, Declared, Kind, Length, Node};
use crate::import::c::tokens::{CToken, Word, is_name, too_much, word};
use crate::import::words::is_listed;

/// The most pointers and axes in one type.
const MAX_LAYERS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    /// It leaves the values of a type as they are.
    Qualifier,
    /// Brackets follow it.
    Attribute,
    Number,
    Tag,
    Statement,
}

fn keyword(text: &str) -> Option<Keyword> {
    Some(match text {
        "const" | "volatile" | "restrict" | "static" | "extern" | "typedef" | "register" | "auto"
        | "inline" | "_Noreturn" | "__restrict" | "__restrict__" | "__inline" | "__inline__"
        | "__volatile__" => Keyword::Qualifier,
        "__attribute__" | "__attribute" | "__declspec" | "_Alignas" | "alignas" => Keyword::Attribute,
        "void" | "char" | "short" | "int" | "long" | "signed" | "unsigned" | "float" | "double" | "_Bool"
        | "_Complex" | "__int128" | "_Float16" => Keyword::Number,
        "struct" | "union" | "enum" => Keyword::Tag,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break" | "continue"
        | "return" | "goto" | "sizeof" | "asm" | "__asm__" | "_Static_assert" | "static_assert" => {
            Keyword::Statement
        }
        _ => return None,
    })
}

/// A name, which may be empty, and its type.
type Declarator = (CToken, CType);

impl CParser<'_> {
    pub(super) fn is_identifier(&self, ahead: usize) -> bool {
        is_name(self.ahead(ahead)) && keyword(self.ahead(ahead)).is_none()
    }

    /// PolyBench's `DATA_TYPE` stays open unless something defines it.
    fn type_named(&self, name: &str) -> Option<CType> {
        match self.names.get(name) {
            Some(Binding::Type(ty, _)) => Some(ty.clone()),
            Some(_) => None,
            None if name == "DATA_TYPE" => Some(CType::Number(None)),
            None => standard::named_type(name).map(|dtype| CType::Number(Some(dtype))),
        }
    }

    pub(super) fn starts_type(&self, ahead: usize) -> bool {
        let text = self.ahead(ahead);
        keyword(text).map_or_else(|| self.type_named(text).is_some(), |it| it != Keyword::Statement)
    }

    /// How far ahead the stars end that follow a name which nothing declares, and which may be a type.
    fn after_unknown_type(&self, ahead: usize) -> Option<usize> {
        let is_unknown = self.is_identifier(ahead) && !self.names.contains_key(self.ahead(ahead));
        let is_past =
            |at: &usize| self.ahead(*at) != "*" && keyword(self.ahead(*at)) != Some(Keyword::Qualifier);
        (ahead + 1..).take(MAX_LAYERS).find(is_past).filter(|_| is_unknown)
    }

    pub(super) fn starts_declaration(&self) -> bool {
        self.starts_type(0) || self.after_unknown_type(0).is_some_and(|at| self.is_identifier(at))
    }

    pub(super) fn starts_cast(&self) -> bool {
        let starts_value =
            |at| self.ahead(at).starts_with(|c: char| c.is_ascii_digit()) || self.is_identifier(at);
        let is_cast = |at: usize| self.ahead(at) == ")" && (at > 2 || starts_value(at + 1));
        self.starts_type(1) || self.after_unknown_type(1).is_some_and(is_cast)
    }

    /// Adds its variables. If it is the heading of a function, it gives that and stops before the body.
    pub(super) fn declaration(&mut self, items: &mut Vec<Node>) -> Result<Option<(Declarator, Word)>> {
        let mut start = self.here();
        let (base, spelling, qualifiers) = self.specifiers()?;
        while !self.eat(";") {
            let (name, ty) = self.declarator(base.clone())?;
            if name.text.is_empty() {
                return Err(self.unexpected());
            }
            let is_type = qualifiers.contains(&"typedef");
            self.bind(
                name.text,
                if is_type { Binding::Type(timeless(&ty), spelling) } else { Binding::Variable },
            );
            match ty {
                _ if is_type => {}
                CType::Function(..) if self.peek() == "{" => return Ok(Some(((name, ty), spelling))),
                CType::Function(..) => self.unit.prototypes.push(name.text),
                _ => {
                    let value = if self.eat("=") { vec![self.initialiser()?] } else { Vec::new() };
                    items.push(self.node(declare((name, ty), spelling, &qualifiers), value, start)?);
                }
            }
            if self.peek() != ";" && !self.eat(",") {
                self.expect(";")?;
            }
            start = self.here();
        }
        Ok(None)
    }

    pub(super) fn bracketed_type(&mut self) -> Result<CType> {
        self.expect("(")?;
        let ty = self.type_name()?;
        self.expect(")").map(|()| ty)
    }

    pub(super) fn type_name(&mut self) -> Result<CType> {
        let (base, ..) = self.specifiers()?;
        Ok(self.declarator(base)?.1)
    }

    /// Gives the type, its [spelling](Declared::base) and the qualifiers.
    fn specifiers(&mut self) -> Result<(CType, Word, Vec<Word>)> {
        let mut spelling = "";
        let (mut named, mut words, mut qualifiers) = (None, Vec::new(), Vec::new());
        loop {
            qualifiers.extend(self.qualifiers()?);
            let text = self.peek();
            match keyword(text) {
                Some(Keyword::Number) => words.push(self.next()),
                Some(Keyword::Tag) => {
                    let ty = self.nested(Self::tagged)?;
                    (spelling, named) = (spelling_of_tag(&ty), Some(ty));
                }
                None if text == "complex" && self.is_identifier(1) => words.push(self.next()),
                None if named.is_none() && words.is_empty() && is_name(text) => {
                    match self.type_named(text) {
                        None if self.ahead(1) == "(" && self.ahead(2) != "*" => break,
                        ty => named = Some(ty.unwrap_or(CType::Foreign(text))),
                    }
                    spelling =
                        if let Some(Binding::Type(_, own)) = self.names.get(text) { own } else { text };
                    self.next();
                }
                _ => break,
            }
        }
        let ty = named.filter(|_| words.is_empty()).unwrap_or_else(|| number_type(&words));
        if words.is_empty() {
            words.push(if spelling.is_empty() { "int" } else { spelling });
        }
        // A qualifier before the name of a pointer's type is the pointer's own.
        for qualifier in ["volatile", "const"].into_iter().filter(|_| !matches!(ty, CType::Pointer(_))) {
            if qualifiers.contains(&qualifier) && !is_listed(spelling, qualifier) {
                words.insert(0, qualifier);
            }
        }
        Ok((ty, word(&words.join(" ")), qualifiers))
    }

    fn qualifiers(&mut self) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        while let Some(class @ (Keyword::Qualifier | Keyword::Attribute)) = keyword(self.peek()) {
            words.push(self.next());
            if class == Keyword::Attribute && self.peek() == "(" {
                let (start, end) = (self.at, self.after_brackets(self.at));
                let changes_type =
                    |it: &&CToken| is_listed("vector_size mode ext_vector_type", it.text.trim_matches('_'));
                if let Some(token) = self.tokens[start..end].iter().find(changes_type) {
                    return Err(Diagnostic::error(token.span, "a kernel has no type with this attribute"));
                }
                self.at = end;
            }
        }
        Ok(words)
    }

    /// A struct, a union or an enum.
    fn tagged(&mut self) -> Result<CType> {
        let class = self.next();
        self.qualifiers()?;
        let tag = if self.is_identifier(0) { self.next() } else { "" };
        let tag = word(&format!("{class} {tag}"));
        let (known, is_defined_here) = (self.type_named(tag), self.eat("{"));
        let ty = match known {
            Some(known) if !is_defined_here => return Ok(known),
            _ if class == "enum" && is_defined_here => self.enumerators()?,
            Some(CType::Struct(at)) if self.unit.structs[at].is_empty() => CType::Struct(at),
            _ if class == "struct" => {
                self.unit.structs.push(Vec::new());
                CType::Struct(self.unit.structs.len() - 1)
            }
            _ => CType::Foreign(tag.trim_end()),
        };
        self.bind(tag, Binding::Type(ty.clone(), spelling_of_tag(&ty)));
        if is_defined_here && class != "enum" {
            let fields = self.fields()?;
            if let CType::Struct(at) = ty {
                self.unit.structs[at] = fields;
            }
        }
        Ok(ty)
    }

    fn fields(&mut self) -> Result<Vec<(Word, CType)>> {
        let mut fields = Vec::new();
        while !self.eat("}") {
            let (base, ..) = self.specifiers()?;
            loop {
                let (name, ty) = self.declarator(base.clone())?;
                let bits = self.eat(":").then(|| self.assignment()).transpose()?;
                fields.push((name.text, bits.map_or(ty, |_| CType::Foreign("bit field"))));
                if !self.eat(",") {
                    break;
                }
            }
            self.expect(";")?;
        }
        Ok(fields)
    }

    /// As in gcc, an enum is unsigned unless it has a negative value.
    fn enumerators(&mut self) -> Result<CType> {
        let (mut next, mut dtype) = (Some(0), Scalar::U32);
        while !self.eat("}") {
            let (place, name) = (self.here(), self.identifier()?);
            if self.eat("=") {
                let written = self.assignment()?;
                written.walk(&mut |it| {
                    if let Kind::Number(_, Some(named)) = it.kind {
                        self.unit.consulted.push(named);
                    }
                });
                let value = written.constant().filter(|(value, is_unsigned)| *value >= 0 || !is_unsigned);
                next = value.and_then(|(value, _)| i32::try_from(value).ok());
            }
            let value = next.ok_or_else(|| Diagnostic::error(place, "this enumerator is no plain `int`"))?;
            self.bind(name, Binding::Enumerator(value));
            (next, dtype) = (value.checked_add(1), if value < 0 { Scalar::I32 } else { dtype });
            if self.peek() != "}" {
                self.expect(",")?;
            }
        }
        Ok(CType::Number(Some(dtype)))
    }

    fn declarator(&mut self, mut ty: CType) -> Result<Declarator> {
        self.qualifiers()?;
        while self.eat("*") {
            ty = self.layered(CType::Pointer(ty.into()))?;
            self.qualifiers()?;
        }
        let is_wrapped =
            self.ahead(1) == "*" || self.is_identifier(1) && !self.starts_type(1) && self.ahead(2) == ")";
        if self.peek() == "(" && is_wrapped {
            // What follows the brackets applies first.
            let inside = self.at + 1;
            self.at = self.after_brackets(self.at);
            let ty = self.suffixes(ty)?;
            let end = std::mem::replace(&mut self.at, inside);
            let declarator = self.nested(|parser| parser.declarator(ty))?;
            self.expect(")")?;
            self.at = end;
            return Ok(declarator);
        }
        let mut name = CToken { span: self.here(), ..CToken::default() };
        if self.is_identifier(0) {
            name = self.tokens[self.at];
            self.next();
        }
        Ok((name, self.suffixes(ty)?))
    }

    fn suffixes(&mut self, ty: CType) -> Result<CType> {
        let ty = if self.eat("[") {
            self.qualifiers()?;
            let length = match self.peek() {
                "]" => Length::Open,
                "*" if self.ahead(1) == "]" && self.eat("*") => Length::Open,
                _ => Length::Written(Rc::new(self.assignment()?)),
            };
            self.expect("]")?;
            CType::Array(self.nested(|parser| parser.suffixes(ty))?.into(), length)
        } else if self.peek() == "(" {
            let outer = self.hidden.len();
            let parameters = self.listed(")", Self::parameter);
            self.close_scope(outer);
            let is_void = |it: &Node| it.declared().is_some_and(|it| matches!(it.ty, CType::Void));
            let returns = if matches!(ty, CType::Function(..)) { CType::Foreign("function") } else { ty };
            CType::Function(
                returns.into(),
                Rc::new(parameters?.into_iter().filter(|it| !is_void(it)).collect()),
            )
        } else {
            ty
        };
        self.qualifiers()?;
        self.layered(ty)
    }

    /// A pointer to a function forgets its type, so that no chain of `typedef`s can nest without end.
    fn layered(&self, ty: CType) -> Result<CType> {
        match ty.inner() {
            Some(CType::Function(..)) => Ok(CType::Foreign("pointer to a function")),
            _ if ty.layers().count() > MAX_LAYERS + 1 => {
                Err(too_much(self.here(), MAX_LAYERS, "axes in a type"))
            }
            _ => Ok(ty),
        }
    }

    fn parameter(&mut self) -> Result<Node> {
        let start = self.here();
        let (base, spelling, qualifiers) =
            if self.eat("...") { (CType::Foreign("..."), "", Vec::new()) } else { self.specifiers()? };
        let (name, ty) = self.declarator(base)?;
        let ty = if matches!(ty, CType::Function(..)) { CType::Foreign("pointer to a function") } else { ty };
        self.bind(name.text, Binding::Variable);
        self.node(declare((name, ty), spelling, &qualifiers), Vec::new(), start)
    }
}

/// A `typedef` forgets a length that a variable gives, which may have changed by the time of its use.
fn timeless(ty: &CType) -> CType {
    match ty {
        CType::Array(inner, Length::Written(length)) if length.any(&|it| it.name().is_some()) => {
            CType::Array(timeless(inner).into(), Length::Open)
        }
        CType::Array(inner, length) => CType::Array(timeless(inner).into(), length.clone()),
        _ => ty.clone(),
    }
}

/// gcc takes an enum for its integer type.
fn spelling_of_tag(ty: &CType) -> Word {
    if matches!(ty, CType::Number(Some(Scalar::U32))) { "unsigned" } else { "int" }
}

fn declare((name, ty): Declarator, base: Word, qualifiers: &[Word]) -> Kind {
    let [is_static, is_extern, is_const] = ["static", "extern", "const"].map(|it| qualifiers.contains(&it));
    let is_const = is_const && !ty.layers().any(|it| matches!(it, CType::Pointer(_)));
    Kind::Declare(Declared { name: name.text, span: name.span, ty, base, is_static, is_extern, is_const })
}

/// With no word it is `int`.
fn number_type(words: &[Word]) -> CType {
    let has = |word| words.contains(&word);
    let bits = [("char", 8), ("short", 16), ("long", 64)].into_iter().find(|(word, _)| has(word));
    let name = match words {
        ["void"] => return CType::Void,
        ["double"] => "float64".to_owned(),
        ["float"] => "float32".to_owned(),
        ["_Bool"] => "bool".to_owned(),
        _ if words.iter().all(|word| is_listed("char short int long signed unsigned", word)) => {
            format!("{}int{}", if has("unsigned") { "u" } else { "" }, bits.map_or(32, |(_, bits)| bits))
        }
        _ => return CType::Foreign(word(&words.join(" "))),
    };
    CType::Number(Scalar::named(&name))
}
