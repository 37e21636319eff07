//! Making a [`SourceNest`] of what a reader finds, in the order of its source. What no affine nest can hold is refused here.

mod arithmetic;
mod loops;
mod variables;

use base::sets::Basic;
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind};

use self::variables::Symbol;
pub use self::variables::{Life, SymbolId};
use super::nest::{Construct, ConstructKind, SourceNest};

/// Words that mean something in a domain or a statement.
const RESERVED: &str = "all and any argmax argmin ceil elif else end exists False floor for if infty max maximum min minimum mod \
                        not or product reduce sum True with";

#[derive(Default)]
pub struct NestBuilder {
    /// The routine's name, once the reader has met it.
    pub name: Option<Name>,
    symbols: Vec<Symbol>,
    /// The names of counters and of kept values.
    made: Vec<Name>,
    /// The constraints of the loops around this point.
    known: Basic,
    /// What has been added since the innermost open block began.
    block: Vec<Construct>,
    /// The same for each block around that one.
    outer: Vec<Vec<Construct>>,
}

impl NestBuilder {
    pub fn finish(self) -> SourceNest {
        let variables =
            self.symbols.iter().filter_map(|symbol| symbol.declared(self.name.is_some())).collect();
        SourceNest { name: self.name, variables, body: self.block }
    }

    /// Whether this point is inside a loop or a branch.
    pub fn is_nested(&self) -> bool {
        !self.outer.is_empty()
    }

    /// `target` comes from [`Self::element`] or [`Self::initialised`].
    pub fn assign(&mut self, target: Expr, value: Expr, span: Span) {
        self.add(ConstructKind::Assign { target, value }, span);
    }

    /// Prepares the condition of a branch. One that reads data is evaluated once, since a branch may change that data.
    pub fn condition(&mut self, condition: Expr) -> Expr {
        if !condition.any(&|node| node.variable().is_some_and(|name| self.is_data(name))) {
            return condition;
        }
        let (name, span) = (self.make_name("taken"), condition.span);
        let value = match condition.kind() {
            ExprKind::Binary(op, ..) if op.is_comparison() => condition,
            _ => Expr::binary(BinaryOp::Ne, condition, Expr::int(0)),
        };
        self.add(ConstructKind::Keep { name, value }, span);
        Expr::var(name)
    }

    /// What is added from here on belongs to a block, which [`Self::close_block`] gives.
    pub fn open_block(&mut self) {
        self.outer.push(std::mem::take(&mut self.block));
    }

    pub fn close_block(&mut self) -> Vec<Construct> {
        std::mem::replace(&mut self.block, self.outer.pop().unwrap_or_default())
    }

    pub fn branch(
        &mut self,
        condition: Expr,
        then: Vec<Construct>,
        otherwise: Option<Vec<Construct>>,
        span: Span,
    ) {
        self.add(ConstructKind::Branch { condition, then, otherwise }, span);
    }

    fn add(&mut self, kind: ConstructKind, span: Span) {
        self.block.push(Construct { kind, span });
    }

    fn make_name(&mut self, wanted: &str) -> Name {
        let name = self.fresh(wanted);
        self.made.push(name);
        name
    }

    fn fresh(&self, wanted: &str) -> Name {
        let suffix = if RESERVED.split(' ').any(|word| word == wanted) { "_" } else { "" };
        let taken = self.made.iter().copied().chain(self.symbols.iter().filter_map(Symbol::name));
        Name::fresh(&format!("{wanted}{suffix}"), |name| taken.clone().any(|other| other == *name))
    }
}

pub fn not_affine(span: Span, why: &str) -> Diagnostic {
    Diagnostic::error(span, format!("this is not affine: {why}"))
        .hint("bounds and subscripts may hold loop counters, sizes that do not change, and constant factors")
}

fn no_sum<T>(expr: &Expr) -> Result<T> {
    Err(not_affine(expr.span, "it is no sum of multiples of loop counters and sizes"))
}
