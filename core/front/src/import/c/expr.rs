//! C's expressions in the kernel language.

use base::sets::{Aff, Constraint};
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar, UnaryOp};
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::parse::{Pair, Rule, part, parts, span, too_much};
use super::{Importer, Meaning};

/// The most terms in an expression once C's divisions are spelt out, which repeats their operands.
const MAX_TERMS: usize = 2000;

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
pub fn dtype(type_name: &Pair) -> Option<Scalar> {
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
    Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)
}

pub fn number(pair: &Pair) -> Result<Expr> {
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

impl Importer {
    pub(super) fn expr(&mut self, pair: Pair) -> Result<Expr> {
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
                    Some(op) => this.binary(op, left, right, whole),
                    None => Ok(Expr::select(left, this.expr(part(&infix, Rule::expr)?)?, right).at(whole)),
                }
            })
            .parse(pair.into_inner())
    }

    fn primary(&mut self, pair: Pair) -> Result<Expr> {
        match pair.as_rule() {
            Rule::number => number(&pair),
            Rule::place => self.place(&pair, false),
            Rule::call => self.call(&pair),
            _ => self.expr(pair),
        }
    }

    fn call(&mut self, pair: &Pair) -> Result<Expr> {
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
        if self.is_integer(&expr) { Expr::call("float32", vec![expr]) } else { expr }
    }

    /// C's `/` and `%` on integers round towards zero, and the script's round down.
    pub(super) fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Result<Expr> {
        if !matches!(op, BinaryOp::Div | BinaryOp::Mod) || !self.is_integer(&left) || !self.is_integer(&right)
        {
            return Ok(Expr::binary(op, left, right).at(span));
        }
        let op = if op == BinaryOp::Div { BinaryOp::FloorDiv } else { op };
        if self.is_natural(&left) && self.is_natural(&right) {
            return Ok(Expr::binary(op, left, right).at(span));
        }
        let mut terms = 0;
        [&left, &right].iter().for_each(|operand| operand.walk(&mut |_| terms += 3));
        if terms > MAX_TERMS {
            return Err(too_much(span, format!("{MAX_TERMS} terms in an expression")));
        }
        let is_negative = |operand: &Expr| Expr::binary(BinaryOp::Lt, operand.clone(), Expr::int(0));
        let (flips, divisor) = match self.is_natural(&right) {
            true => (is_negative(&left), right),
            false if op == BinaryOp::Mod => (is_negative(&left), Expr::call("abs", vec![right])),
            false => (Expr::binary(BinaryOp::Ne, is_negative(&left), is_negative(&right)), right),
        };
        let mirrored = Expr::unary(
            UnaryOp::Neg,
            Expr::binary(op, Expr::unary(UnaryOp::Neg, left.clone()), divisor.clone()),
        );
        Ok(Expr::select(flips, mirrored, Expr::binary(op, left, divisor)).at(span))
    }

    fn is_integer(&self, expr: &Expr) -> bool {
        match expr.kind() {
            ExprKind::Real { .. } => false,
            ExprKind::Binary(op, ..) if op.is_comparison() => true,
            ExprKind::If { then, otherwise, .. } => self.is_integer(then) && self.is_integer(otherwise),
            ExprKind::Call { function, .. }
                if !matches!(function.as_str(), "minimum" | "maximum" | "abs") =>
            {
                function.contains("int") && function != "rint"
            }
            ExprKind::Var(name) | ExprKind::Index { array: name, .. } => {
                let variable = self.variables.iter().find(|variable| variable.name == *name);
                variable
                    .is_none_or(|variable| variable.dtype.map_or(variable.size.is_some(), Scalar::is_integer))
            }
            _ => expr.children().into_iter().all(|child| self.is_integer(child)),
        }
    }

    /// Whether the expression is never negative here, given that sizes are not.
    fn is_natural(&self, expr: &Expr) -> bool {
        let sizes = self.variables.iter().filter(|variable| variable.size.is_some());
        let known =
            sizes.fold(self.known.clone(), |known, size| known.with(Constraint::ge(Aff::var(size.name), 0)));
        expr.to_aff().is_some_and(|aff| known.implies(&Constraint::ge(aff, 0)) == Ok(true))
    }

    /// A bound, a length or a subscript. The undeclared names in it are sizes, which must be known to read its divisions.
    pub(super) fn index(&mut self, pair: Pair) -> Result<Expr> {
        for place in pair.clone().into_inner().flatten().filter(|inner| inner.as_rule() == Rule::place) {
            let name = part(&place, Rule::name)?;
            if let Meaning::Variable(at) = self.resolve(&name)? {
                let variable = &mut self.variables[at];
                if parts(&place, Rule::expr).next().is_some()
                    || variable.written.is_some()
                    || variable.dtype.is_some_and(|dtype| !dtype.is_integer())
                {
                    return Err(not_affine(span(&place), "it depends on data"));
                }
                variable.size.get_or_insert(span(&place));
            }
        }
        self.expr(pair)
    }

    fn resolve(&mut self, name: &Pair) -> Result<Meaning> {
        // PolyBench's `_PB_N` is the parameter `n`.
        let spelt =
            name.as_str().strip_prefix("_PB_").map_or(name.as_str().to_owned(), str::to_ascii_lowercase);
        match self.meaning(&spelt) {
            Some(Meaning::Spent) => {
                Err(Diagnostic::error(span(name), format!("`{spelt}` is used after its loop has ended")))
            }
            Some(meaning) => Ok(meaning.clone()),
            None if spelt.is_empty() || spelt.starts_with(|c: char| c.is_ascii_digit()) => {
                Err(Diagnostic::error(span(name), "this names no size"))
            }
            None => Ok(Meaning::Variable(self.add_variable(&spelt, None, false))),
        }
    }

    pub(super) fn place(&mut self, pair: &Pair, is_write: bool) -> Result<Expr> {
        let (name, whole) = (part(pair, Rule::name)?, span(pair));
        let mut indices =
            parts(pair, Rule::expr).map(|index| self.index(index)).collect::<Result<Vec<_>>>()?;
        let at = match self.resolve(&name)? {
            Meaning::Variable(at) => at,
            Meaning::Value(value) if !is_write && indices.is_empty() => return Ok(value.at(whole)),
            _ => {
                return Err(Diagnostic::error(
                    whole,
                    format!("`{}` counts a loop or is a constant, so it can only be read", name.as_str()),
                ));
            }
        };
        let pitch = match indices.as_slice() {
            [flat] if flat.to_aff().is_none() => self.as_rows(flat),
            _ => None,
        };
        let pitch = pitch.map(|(row, pitch, column)| (indices = vec![row, column], pitch).1);
        if let Some(index) = indices.iter().find(|index| !self.is_affine(index)) {
            return Err(not_affine(index.span, "it is no sum of multiples of loop counters and sizes"));
        }

        let is_inside = self.depth > 0;
        let variable = &mut self.variables[at];
        let is_new = variable.read.or(variable.written).is_none();
        if is_new
            && let Some(pitch) =
                pitch.as_ref().filter(|_| variable.shape.as_ref().is_none_or(|shape| shape.len() == 1))
        {
            (variable.shape, variable.pitch) = (Some(vec![None, Some(Expr::var(pitch))]), Some(*pitch));
        }
        if variable.shape.get_or_insert_with(|| vec![None; indices.len()]).len() != indices.len()
            || variable.pitch != pitch
        {
            return Err(Diagnostic::error(
                whole,
                format!("`{}` has other axes where it is declared or first used", name.as_str()),
            ));
        }
        variable.is_set_first |= is_new && is_write && is_inside && indices.is_empty();
        if let Some(size) = variable.size.filter(|_| is_write) {
            return Err(not_affine(size, "it changes as the nest runs").label(whole, "it is written here"));
        }
        if is_write { &mut variable.written } else { &mut variable.read }.get_or_insert(whole);
        Ok(Expr::element(variable.name, indices).at(whole))
    }

    fn is_affine(&self, index: &Expr) -> bool {
        ir::kernel::piecewise(index, &self.known.clone().into(), &|_| true).is_some()
    }

    /// `row*pitch + column`, where the pitch is a size and the column is proved to lie below it.
    fn as_rows(&self, flat: &Expr) -> Option<(Expr, Name, Expr)> {
        self.variables.iter().filter(|variable| variable.size.is_some()).find_map(|size| {
            let at = |value: i64| {
                flat.substitute(&|name| (*name == size.name).then(|| Expr::int(value))).ok()?.to_aff()
            };
            let (column, row) = (at(0)?, at(1)? - at(0)?);
            let fits = [Constraint::ge(&column, 0), Constraint::lt(&column, Aff::var(size.name))];
            let is_linear = (2..5).all(|value| at(value) == Some(row.clone() * value + &column));
            (is_linear && fits.iter().all(|bound| self.known.implies(bound) == Ok(true)))
                .then(|| (Expr::from(&row), size.name, Expr::from(&column)))
        })
    }
}

fn prefixed(prefix: &Pair, operand: Expr) -> Result<Expr> {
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

pub fn not_affine(span: Span, why: &str) -> Diagnostic {
    Diagnostic::error(span, format!("this is not affine: {why}"))
        .hint("bounds and subscripts may hold loop counters, sizes that do not change, and constant factors")
}
