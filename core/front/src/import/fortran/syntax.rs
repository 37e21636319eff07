//! A parsed file. What is not understood is kept as its refusal, which matters only if a kernel needs that part.

use std::collections::BTreeMap;

use base::{Diagnostic, Name, Span};
use ir::kernel::{BinaryOp, UnaryOp};

/// Labels above this one are made up for `cycle`, `exit`, `return` and `stop`.
pub const LAST_LABEL: u32 = 99_999;
pub const RETURN: u32 = LAST_LABEL + 1;
pub const STOP: u32 = LAST_LABEL + 2;

/// A name, at one place.
#[derive(Clone, Copy)]
pub struct Word {
    /// In lower case.
    pub key: Name,
    pub spelling: Name,
    pub span: Span,
}

/// An expression, or another item of a list in brackets.
#[derive(Clone)]
pub struct Node {
    pub form: Form,
    pub parts: Vec<Node>,
    pub span: Span,
    pub depth: usize,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// Its part is its kind, if it has one.
    Number(Name),
    Logical(bool),
    /// A string's first byte, and whether that is all.
    Letters(u8, bool),
    Name(Word),
    /// An element, a section or a call.
    Apply(Word),
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// An expression in brackets, or the two parts of a complex literal.
    Group,
    /// `[a, b]`.
    List,
    /// `(a, b, i = first, last, step)`: the counter and its three bounds, and then the items.
    Implied,
    /// `first:last:step`.
    Range,
    /// `name = part`, or `name => part`.
    Keyword(Word),
    /// `*`, or a part that is left out, which has no place.
    Absent,
}

pub struct Statement {
    pub label: Option<u32>,
    pub action: Action,
    pub nodes: Vec<Node>,
    pub blocks: Vec<Vec<Statement>>,
    pub span: Span,
}

#[derive(Clone)]
pub enum Action {
    /// The nodes are the target and the value.
    Assign,
    /// A block for each condition, and perhaps one more.
    If,
    Where,
    /// The nodes are the counter and its three bounds. A counter that `is_own` exists only in the loop.
    Do {
        is_own: bool,
    },
    While,
    /// The block is the loops around one assignment, whose target is the first node. Any others are
    /// the heading, which later assignments share.
    Forall,
    /// The nodes are keywords.
    Associate,
    Call,
    Allocate,
    Jump(u32),
    Nothing,
    /// `read` or `random_number`. The nodes are what it fills.
    Input,
    /// The nodes are the names in it.
    Output,
    /// In lower case, from its `$` on.
    Directive(String),
    Refused(Diagnostic),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Integer,
    Real,
    Complex,
    Logical,
    Character,
    Derived,
}

#[derive(Clone)]
pub struct Type {
    pub class: Class,
    /// The 8 of `real*8`.
    pub bytes: Option<u32>,
    /// For a character, its length.
    pub kind: Option<Node>,
}

/// All that a unit's declarations say of one name.
#[derive(Clone)]
pub struct Declared {
    pub word: Word,
    pub of_type: Option<Type>,
    pub axes: Vec<Node>,
    pub value: Option<Node>,
    /// Such as `parameter` and `save`.
    pub attributes: Vec<&'static str>,
    /// The block, and the place in it.
    pub common: Option<(Name, usize)>,
    /// The parameters of a statement function, whose result is `value`.
    pub parameters: Option<Vec<Node>>,
}

pub struct Use {
    pub module: Word,
    pub is_only: bool,
    /// Each as it is called here, and in the module.
    pub names: Vec<(Name, Name)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum UnitKind {
    /// Statements with no heading.
    #[default]
    Bare,
    Program,
    Module,
    Subroutine,
    Function,
}

#[derive(Default)]
pub struct Unit {
    pub kind: UnitKind,
    pub name: Option<Word>,
    /// The unit that contains it.
    pub host: Option<usize>,
    pub dummies: Vec<Word>,
    pub result: Option<Word>,
    pub declared: BTreeMap<Name, Declared>,
    /// Those that it gives to every name, or to itself.
    pub attributes: Vec<&'static str>,
    /// Ranges of first letters. One with no type comes of `implicit none`.
    pub implicit: Vec<(u8, u8, Option<Type>)>,
    pub uses: Vec<Use>,
    pub commons: Vec<(Name, Word)>,
    /// The objects and the values of each list of `data`. A repeated value is a `List` of its count and itself.
    pub data: Vec<(Vec<Node>, Vec<Node>)>,
    pub body: Vec<Statement>,
    /// What loopy makes an instruction of, in order.
    pub instructions: Vec<Span>,
    /// The first declaration or construct that is not understood.
    pub fault: Option<Diagnostic>,
}

impl Node {
    pub fn new(form: Form, parts: Vec<Node>, span: Span) -> Self {
        let depth = 1 + parts.iter().map(|part| part.depth).max().unwrap_or(0);
        Self { form, parts, span, depth }
    }

    pub fn absent() -> Self {
        Self::new(Form::Absent, Vec::new(), Span::NONE)
    }

    pub fn binary(op: BinaryOp, left: Node, right: Node) -> Self {
        let span = left.span.join(right.span);
        Self::new(Form::Binary(op), vec![left, right], span)
    }

    pub fn given(&self) -> Option<&Node> {
        (!matches!(self.form, Form::Absent)).then_some(self)
    }

    /// Whether it is an axis such as `:` or `0:`, whose extent comes from elsewhere.
    pub fn is_deferred(&self) -> bool {
        matches!(self.form, Form::Range) && self.parts[1].given().is_none() && self.parts[1].span.is_none()
    }

    /// The name of a variable, an element or a call.
    pub fn word(&self) -> Option<Word> {
        match self.form {
            Form::Name(word) | Form::Apply(word) => Some(word),
            _ => None,
        }
    }

    pub fn is_name(&self, key: Name) -> bool {
        matches!(self.form, Form::Name(word) if word.key == key)
    }

    /// The name of `name = value` if it is that, and the value.
    pub fn keyword(&self) -> (Option<Word>, &Node) {
        match self.form {
            Form::Keyword(word) => (Some(word), &self.parts[0]),
            _ => (None, self),
        }
    }

    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Node)) {
        base::budget::spend(1);
        visit(self);
        self.parts.iter().for_each(|part| part.walk(visit));
    }

    pub fn mentions(&self, key: Name) -> bool {
        self.word().is_some_and(|word| word.key == key) || self.parts.iter().any(|part| part.mentions(key))
    }
}

impl From<Word> for Node {
    fn from(word: Word) -> Self {
        Self::new(Form::Name(word), Vec::new(), word.span)
    }
}

impl Statement {
    pub fn new(action: Action, nodes: Vec<Node>, blocks: Vec<Vec<Statement>>, span: Span) -> Self {
        Self { label: None, action, nodes, blocks, span }
    }

    /// A place to jump to.
    pub fn landing(label: Option<u32>) -> Self {
        Self { label, ..Self::new(Action::Nothing, Vec::new(), Vec::new(), Span::NONE) }
    }

    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Statement)) {
        visit(self);
        self.blocks.iter().flatten().for_each(|inner| inner.walk(visit));
    }
}

impl Declared {
    pub fn new(word: Word) -> Self {
        let (axes, attributes) = Default::default();
        Self { word, of_type: None, axes, value: None, attributes, common: None, parameters: None }
    }

    pub fn is(&self, attribute: &str) -> bool {
        self.attributes.contains(&attribute)
    }
}

impl Use {
    /// What the module calls a name, if this makes that visible.
    pub fn source_of(&self, key: Name) -> Option<Name> {
        let is_open = !self.is_only && self.names.iter().all(|(_, source)| *source != key);
        self.names
            .iter()
            .find(|(local, _)| *local == key)
            .map(|(_, source)| *source)
            .or(is_open.then_some(key))
    }
}

impl Unit {
    pub fn is_routine(&self) -> bool {
        matches!(self.kind, UnitKind::Subroutine | UnitKind::Function)
    }

    pub fn is_called(&self, key: Name) -> bool {
        self.name.is_some_and(|name| name.key == key)
    }

    pub fn initialises(&self, declared: &Declared) -> bool {
        declared.value.is_some()
            || self.data.iter().flat_map(|(objects, _)| objects).any(|it| it.mentions(declared.word.key))
    }

    pub fn declare(&mut self, word: Word) -> &mut Declared {
        self.declared.entry(word.key).or_insert_with(|| Declared::new(word))
    }
}
