//! Expressions and statements in the syntax that scripts use.

use std::fmt;

use super::{Action, BarrierKind, BinaryOp, Dtype, Expr, ExprKind, ReduceOp, Statement, UnaryOp};

const CONDITIONAL: u8 = 0;
const NOT: u8 = 3;
const SIGN: u8 = 11;
const ATOM: u8 = 13;

impl BinaryOp {
    /// Its spelling and precedence in Python.
    pub fn python(self) -> (&'static str, u8) {
        match self {
            Self::Or => ("or", 1),
            Self::And => ("and", 2),
            Self::Eq => ("==", 4),
            Self::Ne => ("!=", 4),
            Self::Lt => ("<", 4),
            Self::Le => ("<=", 4),
            Self::Gt => (">", 4),
            Self::Ge => (">=", 4),
            Self::BitOr => ("|", 5),
            Self::BitXor => ("^", 6),
            Self::BitAnd => ("&", 7),
            Self::Shl => ("<<", 8),
            Self::Shr => (">>", 8),
            Self::Add => ("+", 9),
            Self::Sub => ("-", 9),
            Self::Mul => ("*", 10),
            Self::Div => ("/", 10),
            Self::FloorDiv => ("//", 10),
            Self::Mod => ("%", 10),
            Self::Pow => ("**", 12),
        }
    }
}

impl ReduceOp {
    pub const ALL: [ReduceOp; 11] = {
        use ReduceOp::*;
        [Sum, Product, Min, Max, Any, All, ArgMin, ArgMax, SegmentedSum, SegmentedProduct, RescaledSum]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Product => "product",
            Self::Min => "min",
            Self::Max => "max",
            Self::Any => "any",
            Self::All => "all",
            Self::ArgMin => "argmin",
            Self::ArgMax => "argmax",
            Self::SegmentedSum => "segmented(sum)",
            Self::SegmentedProduct => "segmented(product)",
            Self::RescaledSum => "rescaled(sum)",
        }
    }
}

/// The expression without a conversion that the script did not write either: that of an open temporary, and
/// that of a size which has been fixed.
fn shown(expr: &Expr) -> &Expr {
    match (expr.as_exact(), expr.as_inferred()) {
        (Some((dtype, literal)), _) if *dtype == Dtype::I32 && literal.as_int().is_some() => literal,
        (Some(_), _) => expr.children()[0],
        (_, Some(operand)) => shown(operand),
        _ => expr,
    }
}

fn precedence(expr: &Expr) -> u8 {
    match shown(expr).kind() {
        ExprKind::If { .. } | ExprKind::SubArray { .. } => CONDITIONAL,
        ExprKind::Unary(UnaryOp::Not, _) => NOT,
        ExprKind::Unary(..) | ExprKind::Int(..0) => SIGN,
        ExprKind::Real { value, .. } | ExprKind::Imaginary(value) if value.is_sign_negative() => SIGN,
        ExprKind::Binary(op, ..) => op.python().1,
        _ => ATOM,
    }
}

/// An operand, in parentheses if it binds more loosely than the level given.
struct Operand<'a>(&'a Expr, u8);

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if precedence(self.0) < self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

fn list<T: ToString>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tagged = |tag: &Option<base::Name>| tag.as_ref().map_or(String::new(), |tag| format!("${tag}"));
        match shown(self).kind() {
            ExprKind::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            ExprKind::Int(value) => write!(f, "{value}"),
            ExprKind::Real { value, .. } if value.is_nan() => f.write_str("nan"),
            ExprKind::Real { value, single } => write!(f, "{value:?}{}", if *single { "f" } else { "" }),
            ExprKind::Imaginary(value) => write!(f, "{value:?}j"),
            ExprKind::Var(name) => f.write_str(name),
            ExprKind::Index { array, tag, indices } => write!(f, "{array}{}[{}]", tagged(tag), list(indices)),
            ExprKind::Linear { array, index } => write!(f, "{array}[[{index}]]"),
            ExprKind::Field(inner, name) => write!(f, "{}.{name}", Operand(inner, ATOM)),
            ExprKind::Unary(UnaryOp::Not, operand) => write!(f, "not {}", Operand(operand, ATOM)),
            ExprKind::Unary(UnaryOp::Neg, operand) => write!(f, "-{}", Operand(operand, SIGN + 1)),
            ExprKind::Unary(UnaryOp::BitNot, operand) => write!(f, "~{}", Operand(operand, SIGN + 1)),
            ExprKind::Binary(op, left, right) => {
                let (symbol, level) = op.python();
                let left = Operand(left, level + u8::from(*op == BinaryOp::Pow || op.is_comparison()));
                let space =
                    if matches!(op, BinaryOp::Mul | BinaryOp::Div | BinaryOp::Pow) { "" } else { " " };
                write!(f, "{left}{space}{symbol}{space}{}", Operand(right, level + 1))
            }
            ExprKind::If { condition, then, otherwise } => {
                write!(
                    f,
                    "{} if {} else {otherwise}",
                    Operand(then, CONDITIONAL + 1),
                    Operand(condition, CONDITIONAL + 1)
                )
            }
            ExprKind::Cast(dtype, operand) => write!(f, "{dtype}({operand})"),
            ExprKind::Call { function, tag, args } => write!(f, "{function}{}({})", tagged(tag), list(args)),
            ExprKind::Reduce(reduction) => {
                let (op, args) = (reduction.op.name(), list(&reduction.args));
                let inames = match reduction.inames.as_slice() {
                    [only] => only.to_string(),
                    several => format!("({})", list(several)),
                };
                match (reduction.simultaneous, op.contains('(')) {
                    (true, _) => write!(f, "simul_reduce({op}, {inames}, {args})"),
                    (false, true) => write!(f, "reduce({op}, {inames}, {args})"),
                    (false, false) => write!(f, "{op}({inames}, {args})"),
                }
            }
            ExprKind::SubArray { swept, element, .. } => write!(f, "[{}]: {element}", list(swept)),
            ExprKind::Slice { start, stop, step } => {
                let part = |part: &Option<Expr>| part.as_ref().map_or(String::new(), Expr::to_string);
                write!(f, "{}:{}", part(start), part(stop))?;
                step.as_ref().map_or(Ok(()), |step| write!(f, ":{step}"))
            }
        }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.action {
            Action::Assign { targets, value, .. } => write!(f, "{} = {value}", list(targets)),
            Action::Barrier(BarrierKind::Local) => f.write_str("... lbarrier"),
            Action::Barrier(BarrierKind::Global) => f.write_str("... gbarrier"),
            Action::Nop => f.write_str("... nop"),
        }
    }
}
