//! A file of C as a tree.

use std::collections::BTreeMap;
use std::rc::Rc;

use base::{Diagnostic, Result, Span};
use ir::kernel::{Expr, Scalar};

use super::literal;
use super::tokens::Word;

/// A file with its headers.
#[derive(Default)]
pub struct Unit {
    pub functions: BTreeMap<Word, Function>,
    /// The declarations and the bare statements outside them, in order.
    pub items: Vec<Node>,
    /// The fields of each struct.
    pub structs: Vec<Vec<(Word, CType)>>,
    /// The functions that are declared.
    pub prototypes: Vec<Word>,
    /// Each declaration that could not be parsed, with the names in it.
    pub broken: Vec<(Diagnostic, Vec<Word>)>,
    /// The macros from whose values an enumerator was computed.
    pub consulted: Vec<Word>,
}

pub struct Function {
    pub name: Word,
    pub span: Span,
    pub is_included: bool,
    pub returns: CType,
    /// As [`Declared::base`], for what it returns.
    pub base: Word,
    /// Each is a declaration.
    pub parameters: Rc<Vec<Node>>,
    /// A function that nothing needs may hold any text.
    pub body: Result<Node>,
}

#[derive(Clone)]
pub enum CType {
    Void,
    /// `None` is a float whose precision the inputs give.
    Number(Option<Scalar>),
    Pointer(Rc<CType>),
    Array(Rc<CType>, Length),
    /// A place in [`Unit::structs`].
    Struct(usize),
    Function(Rc<CType>, Rc<Vec<Node>>),
    /// It has as many axes as its first use.
    Undeclared,
    /// One that no kernel has, or that nothing defines.
    Foreign(Word),
}

#[derive(Clone)]
pub enum Length {
    Open,
    Written(Rc<Node>),
    /// As it was where the array was declared.
    Known(Expr),
}

/// An expression or a statement.
pub struct Node {
    pub kind: Kind,
    pub parts: Vec<Node>,
    pub span: Span,
    pub depth: usize,
}

pub enum Kind {
    /// With the macro that stands for it.
    Number(Word, Option<Word>),
    Enumerator(i32),
    Name(Word),
    Prefix(Word),
    Postfix(Word),
    Infix(Word),
    /// With the operator before the `=`, which may be empty.
    Assign(Word),
    Choice,
    Index,
    Member(Word),
    /// Its parts are the arguments. A call through a pointer has no name.
    Call(Word),
    Cast(CType),
    SizeOf(CType),
    List,
    /// `.field = value`, or with no name `[index] = value`.
    Designated(Word),
    /// Its part is the initialiser.
    Declare(Declared),
    /// Declarations that share their type. With no parts it is the empty statement.
    Group,
    Block,
    If,
    /// Its parts are the start, the test, the step and the body. A `do` loop tests last.
    Loop {
        tests_last: bool,
    },
    Switch,
    /// With no part it is `default`.
    Case,
    Label(Word),
    /// The part of a `return` is its value.
    Jump(Target),
    /// With the place of its own line. Its part is the statement that it is about.
    Pragma(Vec<Word>, Span),
    Scop {
        opens: bool,
    },
    /// Something that has no meaning in a nest, and why.
    Unread(Word),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Break,
    Continue,
    Return,
    Label(Word),
    /// The place of a `case` among the statements of its `switch`.
    Case(usize),
}

pub struct Declared {
    pub name: Word,
    pub span: Span,
    pub ty: CType,
    /// The type under its pointers and axes as C spells it, without typedefs of the user's: `const long long`.
    pub base: Word,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_const: bool,
}

impl Kind {
    pub fn named_type(&self) -> Option<&CType> {
        match self {
            Self::Cast(ty) | Self::SizeOf(ty) | Self::Declare(Declared { ty, .. }) => Some(ty),
            _ => None,
        }
    }
}

impl CType {
    /// That of its deepest length, which may name another type.
    pub fn depth(&self) -> usize {
        let depth = |layer: &CType| {
            if let Self::Array(_, Length::Written(length)) = layer { length.depth } else { 0 }
        };
        self.layers().map(depth).max().unwrap_or(0)
    }

    /// What an array holds, or what a pointer points to.
    pub fn inner(&self) -> Option<&CType> {
        match self {
            Self::Pointer(inner) | Self::Array(inner, _) => Some(inner),
            Self::Undeclared => Some(self),
            _ => None,
        }
    }

    /// Itself, and what lies under each of its axes.
    pub fn layers(&self) -> impl Iterator<Item = &CType> {
        std::iter::successors(Some(self), |ty| ty.inner().filter(|_| !matches!(ty, Self::Undeclared)))
    }

    pub fn length(&self) -> Option<&Expr> {
        match self {
            Self::Array(_, Length::Known(length)) => Some(length),
            _ => None,
        }
    }

    /// The same axes around another type.
    pub fn around(&self, core: CType) -> CType {
        match self {
            Self::Pointer(inner) => Self::Pointer(inner.around(core).into()),
            Self::Array(inner, length) => Self::Array(inner.around(core).into(), length.clone()),
            _ => core,
        }
    }
}

impl Node {
    pub fn name(&self) -> Option<Word> {
        match self.kind {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn declared(&self) -> Option<&Declared> {
        match &self.kind {
            Kind::Declare(declared) => Some(declared),
            _ => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.kind, Kind::Group) && self.parts.is_empty()
    }

    /// Whether it is an assignment, `++` or `--`. Its first part is then what it changes.
    pub fn is_update(&self) -> bool {
        matches!(self.kind, Kind::Assign(_) | Kind::Postfix(_) | Kind::Prefix("++" | "--"))
    }

    pub fn any(&self, test: &dyn Fn(&Node) -> bool) -> bool {
        base::budget::spend(1);
        test(self) || self.parts.iter().any(|part| part.any(test))
    }

    /// Visits it and all that is in it, parents first.
    pub fn walk<'n>(&'n self, visit: &mut dyn FnMut(&'n Node)) {
        base::budget::spend(1);
        visit(self);
        self.parts.iter().for_each(|part| part.walk(visit));
    }

    /// What this operator joins, however it is grouped.
    pub fn operands(&self, operator: &str) -> Vec<&Node> {
        match self.kind {
            Kind::Infix(own) if own == operator => {
                self.parts.iter().flat_map(|it| it.operands(own)).collect()
            }
            _ if self.is_empty() => Vec::new(),
            _ => vec![self],
        }
    }

    /// The statements of a block, or itself.
    pub fn statements(&self) -> &[Node] {
        if matches!(self.kind, Kind::Block) { &self.parts } else { std::slice::from_ref(self) }
    }

    pub fn uncast(&self) -> &Node {
        if matches!(self.kind, Kind::Cast(_)) { self.parts[0].uncast() } else { self }
    }

    /// The variable through which a place or a pointer is reached.
    pub fn root(&self) -> Option<Word> {
        match self.kind {
            Kind::Name(name) => Some(name),
            Kind::Call(_) => None,
            _ => self.parts.first()?.root(),
        }
    }

    /// The variable or the field whose elements a place or a pointer is among.
    pub fn array(&self) -> Option<Word> {
        match self.kind {
            Kind::Name(name) | Kind::Member(name) => Some(name),
            Kind::Call(_) => None,
            _ => self.parts.first()?.array(),
        }
    }

    /// Its value and whether that is unsigned, in the 64-bit arithmetic of `#if`.
    pub fn constant(&self) -> Option<(i64, bool)> {
        let part = |at: usize| self.parts.get(at)?.constant();
        let truth = |holds: bool| Some((holds.into(), false));
        match self.kind {
            Kind::Number(text, _) => {
                let (value, dtype) = literal::integer(text)?;
                Some((
                    value as i64,
                    dtype == Scalar::U64 || dtype == Scalar::U32 && text.contains(['u', 'U']),
                ))
            }
            Kind::Enumerator(value) => Some((value.into(), false)),
            Kind::Prefix("+") => part(0),
            Kind::Prefix("-") => part(0).map(|(value, is_unsigned)| (value.wrapping_neg(), is_unsigned)),
            Kind::Prefix("~") => part(0).map(|(value, is_unsigned)| (!value, is_unsigned)),
            Kind::Prefix("!") => truth(part(0)?.0 == 0),
            Kind::Infix("&&") => truth(part(0)?.0 != 0 && part(1)?.0 != 0),
            Kind::Infix("||") => truth(part(0)?.0 != 0 || part(1)?.0 != 0),
            Kind::Infix(operator) => computed(operator, part(0)?, part(1)?),
            Kind::Choice => {
                let arms = [part(1), part(2)];
                let is_unsigned = arms.iter().flatten().any(|(_, is_unsigned)| *is_unsigned);
                Some((arms[usize::from(part(0)?.0 == 0)]?.0, is_unsigned))
            }
            _ => None,
        }
    }
}

fn computed(operator: &str, left: (i64, bool), right: (i64, bool)) -> Option<(i64, bool)> {
    let is_unsigned = left.1 || right.1 && !matches!(operator, "<<" | ">>");
    let [a, b] = [left.0, right.0].map(|it| if is_unsigned { i128::from(it as u64) } else { it.into() });
    let count = || u32::try_from(b).ok().filter(|count| *count < 64);
    let value = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a << count()?,
        ">>" => a >> count()?,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "," => return None,
        "!=" => return Some(((a != b).into(), false)),
        _ => return Some((operator.contains(['<', '=', '>'][(1 + a.cmp(&b) as i8) as usize]).into(), false)),
    };
    Some((value as i64, is_unsigned))
}
