//! Expressions, with Python's precedence.

use std::iter::Peekable;

use base::sets::Set;
use base::{Diagnostic, Name, Result, Span};
use pest::iterators::{Pair, Pairs};

use super::scan::{bounded, check_descent, check_run};
use super::{Text, named, next, parse, span};
use crate::kernel::{BinaryOp, Expr, ExprKind, Origin, ReduceOp, Reduction, Scalar, UnaryOp};

#[derive(pest_derive::Parser)]
#[grammar = "notation/statements.pest"]
pub(super) struct Grammar;

/// The precedences of the prefix operators, on the scale of [`BinaryOp::python`].
const NOT: u8 = 3;
const SIGN: u8 = 11;

const BINARY: [BinaryOp; 20] = {
    use BinaryOp::*;
    [Add, Sub, Mul, Div, FloorDiv, Mod, Pow, Shl, Shr, BitAnd, BitOr, BitXor, And, Or, Eq, Ne, Lt, Le, Gt, Ge]
};

/// Two operators that loopy groups otherwise than Python does.
#[derive(Clone, Debug)]
pub struct Departure {
    pub span: Span,
    pub ours: Expr,
    pub loopys: Expr,
    /// The two differ by more than rounding only when assigned to an integer.
    pub only_for_integers: bool,
}

/// A reduction in it has the universe for its domain. `min(a, b)` and `max(a, b)` stay calls, since only
/// a kernel knows whether `a` is an iname.
pub fn parse_expr(text: &Text) -> Result<Expr> {
    let mut pairs = parse::<Grammar, _>(Rule::only_exprs, text, "expression", "2*a[i] + 1")?;
    match pairs.next().filter(|pair| pair.as_rule() == Rule::exprs) {
        Some(exprs) => Reader::new(text).exprs(exprs),
        None => Err(Diagnostic::error(text.span(), "an expression is needed here, and this is empty")),
    }
}

/// Expressions between commas, as in a shape: `n, m + 1`, `(n,)` or nothing at all.
pub fn parse_exprs(text: &Text) -> Result<Vec<Expr>> {
    if text.as_str().trim().is_empty() {
        Ok(Vec::new())
    } else {
        Ok(tuple_items(&parse_expr(text)?).to_vec())
    }
}

/// The items of a tuple. Anything else is its own only item.
pub fn tuple_items(expr: &Expr) -> &[Expr] {
    match expr.kind() {
        ExprKind::Call { function, args, .. } if function == "make_tuple" => args,
        _ => std::slice::from_ref(expr),
    }
}

pub(super) fn binary_op(symbol: &str) -> Option<BinaryOp> {
    BINARY.into_iter().find(|op| op.python().0 == symbol)
}

fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let span = left.span.join(right.span);
    Expr::binary(op, left, right).at(span)
}

pub(super) struct Reader<'t> {
    pub text: &'t Text,
    pub departures: Vec<Departure>,
    /// The operands that are being read, each inside the one before.
    descent: u32,
}

type Tokens<'t> = Peekable<Pairs<'t, Rule>>;

/// An expression, and its outermost operator unless that is in brackets.
type Operation = (Expr, Option<BinaryOp>);

impl<'t> Reader<'t> {
    pub fn new(text: &'t Text) -> Self {
        Self { text, departures: Vec::new(), descent: 0 }
    }

    /// One expression, or a tuple if there is a comma.
    pub fn exprs(&mut self, pair: Pair<Rule>) -> Result<Expr> {
        let span = span(self.text, &pair);
        let mut parts = pair.into_inner();
        if parts.len() == 1 {
            return self.expr(next(&mut parts)?);
        }
        Ok(Expr::call("make_tuple", self.all(parts)?).at(span))
    }

    fn all(&mut self, parts: Pairs<Rule>) -> Result<Vec<Expr>> {
        parts.filter(|part| part.as_rule() == Rule::expr).map(|part| self.expr(part)).collect()
    }

    pub fn expr(&mut self, pair: Pair<Rule>) -> Result<Expr> {
        let whole = span(self.text, &pair);
        let parts = pair.into_inner();
        check_run(parts.len(), whole)?;
        let mut operations = Vec::new();
        for part in parts.filter(|part| part.as_rule() == Rule::operation) {
            let tokens = part.into_inner();
            check_run(tokens.len(), whole)?;
            operations.push(self.operation(&mut tokens.peekable(), 0)?.0);
        }
        let mut expr = operations.pop().ok_or_else(|| Diagnostic::internal("an empty expression"))?;
        while let (Some(condition), Some(then)) = (operations.pop(), operations.pop()) {
            let span = then.span.join(expr.span);
            expr = Expr::select(condition, then, expr).at(span);
        }
        bounded(expr)
    }

    /// Precedence climbing: takes the operators that bind at least as tightly as `level`.
    fn operation(&mut self, tokens: &mut Tokens, level: u8) -> Result<Operation> {
        check_descent(self.descent, || tokens.peek().map_or(Span::NONE, |token| span(self.text, token)))?;
        self.descent += 1;
        let operation = self.climb(tokens, level);
        self.descent -= 1;
        operation
    }

    fn climb(&mut self, tokens: &mut Tokens, level: u8) -> Result<Operation> {
        let mut left = (self.prefixed(tokens)?, None);
        let mut compared: Option<Expr> = None;
        while let Some(op) = tokens.peek().and_then(|token| binary_op(token.as_str())) {
            let precedence = op.python().1;
            if precedence < level {
                break;
            }
            tokens.next();
            let right = self.operation(tokens, if op == BinaryOp::Pow { SIGN } else { precedence + 1 })?;
            let middle = std::mem::replace(&mut compared, op.is_comparison().then(|| right.0.clone()));
            let expr = match middle.filter(|_| op.is_comparison()) {
                Some(middle) => {
                    let ours = binary(BinaryOp::And, left.0.clone(), binary(op, middle, right.0.clone()));
                    self.depart(&ours, binary(op, left.0, right.0), false);
                    ours
                }
                None => self.grouped(op, left, right),
            };
            left = (expr, Some(op));
        }
        Ok(left)
    }

    /// Applies `op`, and records it if loopy would have grouped the operands otherwise.
    fn grouped(&mut self, op: BinaryOp, (left, left_op): Operation, (right, right_op): Operation) -> Expr {
        use BinaryOp::*;
        let ours = binary(op, left.clone(), right.clone());
        // Brackets do not help here, since loopy leaves them out of its code.
        let is_bitwise = |inner: &BinaryOp| matches!(inner, BitAnd | BitOr | BitXor);
        let divides_product = left_op == Some(Mul) && matches!(op, Div | FloorDiv | Mod);
        if let ExprKind::Binary(inner, a, b) = left.kind()
            && (divides_product || op.is_comparison() && is_bitwise(inner))
        {
            self.depart(&ours, binary(*inner, a.clone(), binary(op, b.clone(), right)), op == Div);
        } else if let ExprKind::Binary(inner, b, c) = right.kind()
            && (op.is_comparison() && is_bitwise(inner) || op == BitOr && right_op == Some(BitXor))
        {
            self.depart(&ours, binary(*inner, binary(op, left, b.clone()), c.clone()), false);
        }
        ours
    }

    fn depart(&mut self, ours: &Expr, loopys: Expr, only_for_integers: bool) {
        self.departures.push(Departure { span: ours.span, ours: ours.clone(), loopys, only_for_integers });
    }

    fn prefixed(&mut self, tokens: &mut Tokens) -> Result<Expr> {
        let token = next(tokens)?;
        let (op, level) = match (token.as_rule(), token.as_str()) {
            (Rule::prefix, "not") => (Some(UnaryOp::Not), NOT),
            (Rule::prefix, "-") => (Some(UnaryOp::Neg), SIGN),
            (Rule::prefix, "~") => (Some(UnaryOp::BitNot), SIGN),
            (Rule::prefix, _) => (None, SIGN),
            _ => return self.operand(token),
        };
        while tokens.next_if(|token| token.as_rule() == Rule::prefix && token.as_str() == "+").is_some() {}
        let (operand, outermost) = self.operation(tokens, level)?;
        let span = span(self.text, &token).join(operand.span);
        if let (Some(UnaryOp::Not), Some(inner), [left, right]) = (op, outermost, &operand.children()[..]) {
            let loopys = binary(inner, Expr::unary(UnaryOp::Not, (*left).clone()), (*right).clone());
            self.depart(&Expr::unary(UnaryOp::Not, operand.clone()).at(span), loopys, false);
        }
        Ok(op.into_iter().fold(operand, |operand, op| Expr::unary(op, operand)).at(span))
    }

    pub fn operand(&mut self, pair: Pair<Rule>) -> Result<Expr> {
        let whole = span(self.text, &pair);
        let mut parts = pair.into_inner();
        check_run(parts.len(), whole)?;
        let mut expr = self.primary(next(&mut parts)?)?;
        for field in parts {
            let field = named(self.text, &next(&mut field.into_inner())?);
            let span = expr.span.join(field.span);
            expr = Expr::new(ExprKind::Field(expr, field.name), span);
        }
        Ok(expr)
    }

    fn primary(&mut self, pair: Pair<Rule>) -> Result<Expr> {
        let (rule, spelling, span) = (pair.as_rule(), pair.as_str(), span(self.text, &pair));
        let mut parts = pair.into_inner();
        let expr = match rule {
            Rule::number => number(spelling, span)?,
            Rule::printed_type => Expr::var(type_name(spelling)),
            Rule::group => match parts.next() {
                Some(inner) => self.exprs(inner)?,
                None => Expr::call("make_tuple", Vec::new()),
            },
            Rule::name_list => {
                let vars = parts.map(|name| Expr::var(name.as_str()).at(super::span(self.text, &name)));
                Expr::call("make_tuple", vars.collect())
            }
            Rule::sub_array => {
                let swept = next(&mut parts)?.into_inner().map(|name| Name::new(name.as_str())).collect();
                let element = self.primary(next(&mut parts)?)?;
                if element.as_element().is_none() {
                    return Err(Diagnostic::error(
                        element.span,
                        "a sub-array is made of an array's elements",
                    )
                    .hint("write it like `[j]: a[i, j]`"));
                }
                ExprKind::SubArray { swept, domain: Set::universe(), element }.into()
            }
            Rule::choice => match <[Expr; 3]>::try_from(self.all(next(&mut parts.skip(1))?.into_inner())?) {
                Ok([condition, then, otherwise]) => Expr::select(condition, then, otherwise),
                Err(_) => return Err(Diagnostic::error(span, "`if(…)` takes a condition and two values")),
            },
            _ => self.reference(parts, span)?,
        };
        Ok(expr.at(span))
    }

    fn reference(&mut self, mut parts: Pairs<Rule>, span: Span) -> Result<Expr> {
        let name = Name::new(next(&mut parts)?.as_str());
        let mut parts = parts.peekable();
        let tag = parts.next_if(|part| part.as_rule() == Rule::tag).map(|tag| Name::new(&tag.as_str()[1..]));
        let Some(brackets) = parts.next() else {
            return Ok(match name.as_str() {
                "True" | "False" => ExprKind::Bool(name == *"True").into(),
                _ if tag.is_some() => ExprKind::Call { function: name, tag, args: Vec::new() }.into(),
                _ => Expr::var(name),
            });
        };
        let rule = brackets.as_rule();
        let mut inner = brackets.into_inner();
        match rule {
            Rule::arguments => call(name, tag, self.all(inner)?, span),
            Rule::linear => Ok(ExprKind::Linear { array: name, index: self.expr(next(&mut inner)?)? }.into()),
            _ => {
                let mut indices = inner.map(|index| self.index(index)).collect::<Result<Vec<_>>>()?;
                if let [only] = indices.as_slice() {
                    indices = tuple_items(only).to_vec();
                }
                Ok(if indices.is_empty() {
                    Expr::var(name)
                } else {
                    ExprKind::Index { array: name, tag, indices }.into()
                })
            }
        }
    }

    fn index(&mut self, pair: Pair<Rule>) -> Result<Expr> {
        let span = span(self.text, &pair);
        let mut parts: [Option<Expr>; 3] = Default::default();
        let mut colons = 0;
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::colon if colons == 2 => {
                    return Err(Diagnostic::error(span, "a slice is `start:stop:step`"));
                }
                Rule::colon => colons += 1,
                _ => parts[colons] = Some(self.expr(part)?),
            }
        }
        Ok(match parts {
            [Some(index), ..] if colons == 0 => index,
            [start, stop, step] => Expr::new(ExprKind::Slice { start, stop, step }, span),
        })
    }
}

fn number(spelling: &str, span: Span) -> Result<Expr> {
    let lower = spelling.to_ascii_lowercase();
    let bad = || {
        Diagnostic::error(span, format!("`{spelling}` is not a number"))
            .hint("numbers look like `2`, `0.5`, `1e-3`, `0.1f` or `2j`; a product needs its `*`")
    };
    let (digits, radix) = lower.strip_prefix("0x").map_or((lower.as_str(), 10), |digits| (digits, 16));
    if digits.chars().all(|digit| digit.is_digit(radix)) {
        let too_large = |_| Diagnostic::error(span, "this integer does not fit in 64 bits");
        return u64::from_str_radix(digits, radix).map(Expr::int).map_err(too_large);
    }
    let digits = lower.trim_end_matches(['f', 'd', 'j']);
    let value: f64 = digits.parse().map_err(|_| bad())?;
    let cast = |scalar: Scalar, kind| ExprKind::Cast(scalar.into(), Expr::new(kind, span));
    let kind = match &lower[digits.len()..] {
        "" => ExprKind::Real { value, single: false },
        "f" => ExprKind::Real { value, single: true },
        "d" => cast(Scalar::F64, ExprKind::Real { value, single: false }),
        "j" => ExprKind::Imaginary(value),
        "jf" | "fj" => cast(Scalar::C64, ExprKind::Imaginary(value)),
        _ => return Err(bad()),
    };
    Ok(kind.into())
}

/// `float32`, if it is spelt so or as `np.float32` or `np:dtype('float32')`.
pub(super) fn type_name(spelling: &str) -> &str {
    spelling.rsplit(['.', '\'']).find(|part| *part != ")").unwrap_or(spelling)
}

/// A reduction in any of its spellings, a conversion, or a plain call.
fn call(function: Name, tag: Option<Name>, args: Vec<Expr>, span: Span) -> Result<Expr> {
    let reduce_op = |name: &str| ReduceOp::ALL.into_iter().find(|op| op.name() == name);
    if let ("reduce" | "simul_reduce", [op, rest @ ..]) = (function.as_str(), args.as_slice()) {
        let name = op.to_string();
        let unknown = || Diagnostic::unknown(op.span, "reduction", &name, ReduceOp::ALL.map(ReduceOp::name));
        return reduction(reduce_op(&name).ok_or_else(unknown)?, rest, function == *"simul_reduce", span);
    }
    if let ("cast", [dtype, operand]) = (function.as_str(), args.as_slice())
        && let Some(scalar) = Scalar::from_numpy(type_name(&dtype.to_string()))
    {
        return Ok(operand.clone().cast(scalar.into()));
    }
    // An offset counts scalars here, those in vectors too.
    let function = if function == *"indexof_vec" { Name::new("indexof") } else { function };
    let conversion = Scalar::named(&function);
    match (reduce_op(&function), conversion, args.as_slice()) {
        (Some(op), ..) if !matches!(op, ReduceOp::Min | ReduceOp::Max) => reduction(op, &args, false, span),
        (_, Some(scalar), [operand]) => Ok(ExprKind::Cast(scalar.into(), operand.clone()).into()),
        _ => Ok(ExprKind::Call { function, tag, args }.into()),
    }
}

fn reduction(op: ReduceOp, parts: &[Expr], simultaneous: bool, span: Span) -> Result<Expr> {
    let (operands, example) = match op {
        ReduceOp::ArgMin | ReduceOp::ArgMax => (2, format!("{}(k, a[k], k)", op.name())),
        ReduceOp::SegmentedSum | ReduceOp::SegmentedProduct => {
            (2, format!("reduce({}, k, a[k], starts[k])", op.name()))
        }
        ReduceOp::RescaledSum => (2, format!("reduce({}, k, score[k], weight[k])", op.name())),
        _ => (1, format!("{}(k, a[k])", op.name())),
    };
    let refuse =
        |span, message: String| Diagnostic::error(span, message).hint(format!("write it like `{example}`"));
    let Some((over, args)) = parts.split_first().filter(|(_, args)| !args.is_empty()) else {
        return Err(refuse(
            span,
            format!("`{}` needs the inames to reduce over, then what to reduce", op.name()),
        ));
    };
    let inames: Option<Vec<Name>> = tuple_items(over).iter().map(|iname| iname.as_var().cloned()).collect();
    let Some(inames) = inames else {
        return Err(refuse(over.span, "a reduction runs over an iname, or several in brackets".to_owned()));
    };
    let mut args: Vec<Expr> = args.iter().flat_map(tuple_items).cloned().collect();
    if matches!(op, ReduceOp::ArgMin | ReduceOp::ArgMax) && args.len() == 1 && inames.len() == 1 {
        args.push(tuple_items(over)[0].clone());
    }
    // One call or reduction may give both operands.
    let gives_several = matches!(args.as_slice(), [only] if matches!(only.kind(), ExprKind::Reduce(_) | ExprKind::Call { .. }));
    let fits = match (op, args.as_slice()) {
        (ReduceOp::RescaledSum, [only]) => matches!(only.kind(), ExprKind::Reduce(inner) if inner.op == op),
        (ReduceOp::RescaledSum, _) => true,
        _ => args.len() == operands || gives_several,
    };
    if !fits {
        return Err(refuse(
            span,
            format!("`{}` takes {operands} after its inames, not {}", op.name(), args.len()),
        ));
    }
    let origin = Origin::new(op.name().into(), &inames);
    Ok(ExprKind::Reduce(Reduction { op, inames, domain: Set::universe(), args, simultaneous, origin }).into())
}
