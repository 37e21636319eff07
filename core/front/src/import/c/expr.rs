//! C's expressions in the kernel language.

use base::{Diagnostic, Result};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar, UnaryOp};
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::parse::{CPair, Rule, part, parts, span};
use super::{CReader, Meaning};

pub fn operator(symbol: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    let same = [Add, Sub, Mul, Div, Mod, Shl, Shr, BitAnd, BitOr, BitXor, Eq, Ne, Lt, Le, Gt, Ge];
    same.into_iter().find(|op| op.python().0 == symbol).or(match symbol {
        "&&" => Some(And),
        "||" => Some(Or),
        _ => None,
    })
}

/// `None` for PolyBench's `DATA_TYPE`, which stays open.
pub fn dtype(type_name: &CPair) -> Option<Scalar> {
    let words: Vec<&str> = parts(type_name, Rule::type_word).map(|word| word.as_str()).collect();
    let has = |word| words.contains(&word);
    let bits = [("char", 8), ("short", 16), ("long", 64)]
        .into_iter()
        .find(|(word, _)| has(word))
        .map_or(32, |(_, bits)| bits);
    let name = match words.first()?.strip_suffix("_t").filter(|name| *name != "size") {
        _ if has("DATA_TYPE") || has("void") => return None,
        _ if has("double") => "float64".to_owned(),
        _ if has("float") => "float32".to_owned(),
        Some(exact) => exact.to_owned(),
        None => format!("{}int{bits}", if has("unsigned") { "u" } else { "" }),
    };
    Scalar::named(&name)
}

pub fn number(pair: &CPair) -> Result<Expr> {
    let text = pair.as_str().to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l']);
    let whole = match digits.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let real = || {
        digits
            .trim_end_matches('f')
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite() && digits.contains(['.', 'e']))
    };
    let kind = whole
        .ok()
        .map(|value| ExprKind::Int(value.into()))
        .or_else(|| Some(ExprKind::Real { value: real()?, single: digits.ends_with('f') }));
    kind.map(|kind| Expr::new(kind, span(pair)))
        .ok_or_else(|| Diagnostic::error(span(pair), format!("`{}` is no number", pair.as_str())))
}

impl CReader<'_> {
    pub(super) fn expr(&mut self, pair: CPair) -> Result<Expr> {
        use Rule::{
            additive, and, bit_and, bit_or, bit_xor, cast, choice, equality, multiplicative, or, relation,
            shift, sign,
        };
        let levels = [or, and, bit_or, bit_xor, bit_and, equality, relation, shift, additive, multiplicative];
        let pratt = levels
            .into_iter()
            .fold(PrattParser::new().op(Op::infix(choice, Assoc::Right)), |pratt, level| {
                pratt.op(Op::infix(level, Assoc::Left))
            });
        let this = std::cell::RefCell::new(self);
        pratt
            .op(Op::prefix(sign) | Op::prefix(cast))
            .map_primary(|primary| this.borrow_mut().primary(primary))
            .map_prefix(|prefix, operand| prefixed(&prefix, operand?))
            .map_infix(|left, infix, right| {
                let (left, right, mut this) = (left?, right?, this.borrow_mut());
                let whole = left.span.join(right.span);
                match operator(infix.as_str()) {
                    Some(op) => this.builder.binary(op, left, right, whole),
                    None => Ok(Expr::select(left, this.expr(part(&infix, Rule::expr)?)?, right).at(whole)),
                }
            })
            .parse(pair.into_inner())
    }

    fn primary(&mut self, pair: CPair) -> Result<Expr> {
        match pair.as_rule() {
            Rule::number => number(&pair),
            Rule::place => self.place(&pair, false),
            Rule::call => self.call(&pair),
            _ => self.expr(pair),
        }
    }

    fn call(&mut self, pair: &CPair) -> Result<Expr> {
        let name = part(pair, Rule::name)?;
        let mut args = parts(pair, Rule::expr).map(|arg| self.expr(arg)).collect::<Result<Vec<_>>>()?;
        let spelt = name.as_str().trim_end_matches("_FUN").to_ascii_lowercase();
        let is_known = |name: &&str| *name == "pow" || ir::typed::is_builtin(name);
        let function = [Some(spelt.as_str()), spelt.strip_suffix('f')].into_iter().flatten().find(is_known);
        let call = match (function, spelt.as_str(), args.len()) {
            (_, "scalar_val", 1) => args.remove(0),
            (_, "min", 2) => Expr::call("minimum", args),
            (_, "max", 2) => Expr::call("maximum", args),
            (Some("pow"), _, 2) => Expr::binary(BinaryOp::Pow, self.real(args.remove(0)), args.remove(0)),
            (Some(function), ..) => Expr::call(function, args),
            _ => {
                return Err(Diagnostic::error(
                    span(&name),
                    format!("`{}` is no math function, so what it touches is unknown", name.as_str()),
                ));
            }
        };
        Ok(call.at(span(pair)))
    }

    fn real(&self, expr: Expr) -> Expr {
        if self.builder.is_integer(&expr) { Expr::call("float32", vec![expr]) } else { expr }
    }

    /// A bound, a length or a subscript. The variables in it are sizes.
    pub(super) fn index(&mut self, pair: CPair) -> Result<Expr> {
        for place in pair.clone().into_inner().flatten().filter(|inner| inner.as_rule() == Rule::place) {
            if let Meaning::Variable(id) = self.resolve(&part(&place, Rule::name)?)? {
                self.builder.use_as_size(id, parts(&place, Rule::expr).next().is_some(), span(&place))?;
            }
        }
        self.expr(pair)
    }

    pub(super) fn place(&mut self, pair: &CPair, is_write: bool) -> Result<Expr> {
        let (name, whole) = (part(pair, Rule::name)?, span(pair));
        let indices = parts(pair, Rule::expr).map(|index| self.index(index)).collect::<Result<Vec<_>>>()?;
        match self.resolve(&name)? {
            Meaning::Variable(id) => self.builder.element(id, indices, is_write, whole),
            Meaning::Value(value) if !is_write && indices.is_empty() => Ok(value.at(whole)),
            _ => Err(Diagnostic::error(
                whole,
                format!("`{}` counts a loop or is a constant, so it can only be read", name.as_str()),
            )),
        }
    }
}

fn prefixed(prefix: &CPair, operand: Expr) -> Result<Expr> {
    let whole = span(prefix).join(operand.span);
    let applied = match prefix.as_str() {
        "+" => operand,
        "-" => Expr::unary(UnaryOp::Neg, operand),
        "!" => Expr::unary(UnaryOp::Not, operand),
        "~" => Expr::unary(UnaryOp::BitNot, operand),
        _ => Expr::call(dtype(&part(prefix, Rule::type_name)?).unwrap_or(Scalar::F32).name(), vec![operand]),
    };
    Ok(applied.at(whole))
}
