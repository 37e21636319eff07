//! Domains, assumptions and maps, in isl's notation.

use base::sets::Set;
use base::{Diagnostic, Result, Span};
use pest::iterators::{Pair, Pairs};

use super::expr::binary_op;
use super::scan::{bounded, check_run, past_limit};
use super::{Named, Text, named, next, parse, span};
use crate::kernel::{BinaryOp, Expr, ExprKind, UnaryOp, affine_condition};

/// The most alternatives that a condition may have once its `or`s are multiplied out.
const MAX_ALTERNATIVES: usize = 64;
/// The most comparisons that one link of a chain such as `0 <= i, j, k` may stand for.
const MAX_COMPARISONS: usize = 256;

#[derive(pest_derive::Parser)]
#[grammar = "notation/domain.pest"]
struct Grammar;

/// `[n] -> {[i, j]: …}`.
#[derive(Clone, Debug)]
pub struct Domain {
    pub inames: Vec<Named>,
    pub set: Set,
    /// The names before the arrow.
    pub parameters: Vec<Named>,
    pub span: Span,
}

pub fn parse_domain(text: &Text) -> Result<Domain> {
    let pairs = parse::<Grammar, _>(Rule::only_set, text, "domain", "{[i, j]: 0 <= i < n and 0 <= j <= i}")?;
    let Parts { parameters, tuples: [inames, _], set } = Reader { text }.parts(pairs)?;
    Ok(Domain { inames, set, parameters, span: text.trim().span() })
}

/// A condition in isl's notation, with or without braces: `n >= 1 and n mod 4 = 0`, or `d = i + j`.
pub fn parse_condition(text: &Text) -> Result<Set> {
    let pairs = parse::<Grammar, _>(Rule::only_condition, text, "condition", "n >= 1 and n mod 4 = 0")?;
    Ok(Reader { text }.parts(pairs)?.set)
}

/// `[n] -> {[i] -> [a, b]: …}`, as the inputs, the outputs and the condition on them.
pub fn parse_map(text: &Text) -> Result<(Vec<Named>, Vec<Named>, Set)> {
    let pairs =
        parse::<Grammar, _>(Rule::only_map, text, "map", "{[i] -> [a, b]: i = 4a + b and 0 <= b < 4}")?;
    let Parts { tuples: [inputs, outputs], set, .. } = Reader { text }.parts(pairs)?;
    Ok((inputs, outputs, set))
}

struct Parts {
    parameters: Vec<Named>,
    tuples: [Vec<Named>; 2],
    set: Set,
}

/// isl's `/` is exact, so a term is an integer expression over a positive constant.
#[derive(Clone)]
struct Fraction {
    above: Expr,
    below: i64,
}

struct Reader<'t> {
    text: &'t Text,
}

impl Reader<'_> {
    fn parts(&self, pairs: Pairs<Rule>) -> Result<Parts> {
        let mut parts = Parts { parameters: Vec::new(), tuples: Default::default(), set: Set::universe() };
        let mut side = 0;
        for pair in pairs {
            match pair.as_rule() {
                Rule::parameters => {
                    let names = pair.into_inner().filter(|part| part.as_rule() == Rule::name);
                    parts.parameters = names.map(|name| named(self.text, &name)).collect();
                }
                Rule::tuple => {
                    for binding in pair.into_inner().filter(|part| part.as_rule() == Rule::binding) {
                        parts.tuples[side].push(self.binding(binding, &mut parts.set)?);
                    }
                }
                Rule::arrow => side = 1,
                Rule::formula => parts.set = self.both(&parts.set, &self.formula(pair)?)?,
                _ => {}
            }
        }
        Ok(parts)
    }

    /// `i`, `i = value` or `i = first:last`. What it says of `i` is added to `set`.
    fn binding(&self, pair: Pair<Rule>, set: &mut Set) -> Result<Named> {
        let mut parts = pair.into_inner();
        let name = named(self.text, &next(&mut parts)?);
        let variable = Fraction::whole(Expr::var(name.name).at(name.span));
        let ops: &[_] = if parts.len() == 1 { &[BinaryOp::Eq] } else { &[BinaryOp::Ge, BinaryOp::Le] };
        for (op, value) in ops.iter().zip(parts) {
            *set = self.both(set, &self.compare(*op, &variable, &self.term(value)?)?)?;
        }
        Ok(name)
    }

    fn both(&self, a: &Set, b: &Set) -> Result<Set> {
        self.limited(a.and(b))
    }

    fn limited(&self, set: Set) -> Result<Set> {
        if set.pieces().len() > MAX_ALTERNATIVES {
            return Err(past_limit(
                self.text.span(),
                format!("this has more than {MAX_ALTERNATIVES} alternatives"),
            ));
        }
        Ok(set)
    }

    fn formula(&self, pair: Pair<Rule>) -> Result<Set> {
        let mut any = Set::empty();
        for conjunction in pair.into_inner().step_by(2) {
            let mut all = Set::universe();
            for literal in conjunction.into_inner().step_by(2) {
                all = self.both(&all, &self.literal(literal)?)?;
            }
            any = self.limited(any.or(&all))?;
        }
        Ok(any)
    }

    fn literal(&self, pair: Pair<Rule>) -> Result<Set> {
        let mut parts = pair.into_inner().rev();
        let inner = next(&mut parts)?;
        let set = if inner.as_rule() == Rule::exists { self.exists(inner)? } else { self.chain(inner)? };
        if parts.count().is_multiple_of(2) { Ok(set) } else { self.limited(Set::universe().subtract(&set)?) }
    }

    fn exists(&self, pair: Pair<Rule>) -> Result<Set> {
        let (mut locals, mut set) = (Vec::new(), Set::universe());
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::local => locals.push(self.binding(part, &mut set)?.name),
                Rule::formula => set = self.both(&set, &self.formula(part)?)?,
                _ => {}
            }
        }
        self.limited(set.project_out(&locals)?)
    }

    fn chain(&self, pair: Pair<Rule>) -> Result<Set> {
        let whole = span(self.text, &pair);
        let mut parts = pair.into_inner();
        let first = next(&mut parts)?;
        if parts.peek().is_none() {
            return self.bare_condition(first);
        }
        let (mut left, mut set) = (self.terms(first)?, Set::universe());
        while let Some(symbol) = parts.next() {
            let op = binary_op(symbol.as_str()).unwrap_or(BinaryOp::Eq);
            let right = self.terms(next(&mut parts)?)?;
            if left.len() * right.len() > MAX_COMPARISONS {
                return Err(past_limit(
                    whole,
                    format!("this makes over {MAX_COMPARISONS} comparisons at once"),
                ));
            }
            for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                set = self.both(&set, &self.compare(op, a, b)?)?;
            }
            left = right;
        }
        Ok(set)
    }

    /// What stands as a condition with no comparison: one in brackets, `true` or `false`.
    fn bare_condition(&self, pair: Pair<Rule>) -> Result<Set> {
        let place = span(self.text, &pair);
        match descend(pair, Rule::formula) {
            inner if inner.as_rule() == Rule::formula => self.formula(inner),
            inner if inner.as_str() == "true" => Ok(Set::universe()),
            inner if inner.as_str() == "false" => Ok(Set::empty()),
            _ => Err(Diagnostic::error(place, "this is a number where a condition is needed")
                .hint("compare it with something, and join conditions with `and`")),
        }
    }

    fn compare(&self, op: BinaryOp, left: &Fraction, right: &Fraction) -> Result<Set> {
        // Staying below a minimum is staying below each of its arguments, which keeps the set convex.
        let sides = match op {
            BinaryOp::Lt | BinaryOp::Le => Some(("maximum", "minimum")),
            BinaryOp::Gt | BinaryOp::Ge => Some(("minimum", "maximum")),
            _ => None,
        };
        if let Some([a, b]) = sides.and_then(|(function, _)| left.arguments_of(function)) {
            return self.both(&self.compare(op, &a, right)?, &self.compare(op, &b, right)?);
        }
        if let Some([a, b]) = sides.and_then(|(_, function)| right.arguments_of(function)) {
            return self.both(&self.compare(op, left, &a)?, &self.compare(op, left, &b)?);
        }
        let condition = Expr::binary(op, left.times(right.below), right.times(left.below));
        affine_condition(&condition, true, &Set::universe(), &|_| true)
            .ok_or_else(|| not_affine(left.above.span.join(right.above.span)))
    }

    fn terms(&self, pair: Pair<Rule>) -> Result<Vec<Fraction>> {
        pair.into_inner().map(|sum| self.term(sum)).collect()
    }

    fn term(&self, pair: Pair<Rule>) -> Result<Fraction> {
        let place = span(self.text, &pair);
        let pair = descend(pair, Rule::floor);
        let (rule, spelling) = (pair.as_rule(), pair.as_str());
        let mut parts = pair.into_inner();
        check_run(parts.len(), place)?;
        let term = match rule {
            Rule::name => Fraction::whole(Expr::var(spelling)),
            Rule::number => {
                Fraction::whole(Expr::int(spelling.parse::<i64>().map_err(|_| too_large(place))?))
            }
            Rule::floor => self.term(next(&mut parts)?)?.floor(),
            Rule::call => call(&named(self.text, &next(&mut parts)?), self.terms(next(&mut parts)?)?)?,
            Rule::signed => self.signed(parts, place)?,
            Rule::sum | Rule::product => {
                let mut left = self.term(next(&mut parts)?)?;
                while let Some(symbol) = parts.next() {
                    let op = binary_op(symbol.as_str()).unwrap_or(BinaryOp::Mod);
                    left = left.apply(op, self.term(next(&mut parts)?)?, place)?;
                }
                left
            }
            _ => {
                return Err(Diagnostic::error(
                    place,
                    "this is a condition or a list where a number is needed",
                ));
            }
        };
        Ok(Fraction { above: bounded(term.above.at(place))?, ..term })
    }

    /// Signs, then a factor, or a number and a factor with no `*` between them.
    fn signed(&self, parts: Pairs<Rule>, place: Span) -> Result<Fraction> {
        let mut parts = parts.rev();
        let mut term = self.term(next(&mut parts)?)?;
        for part in parts {
            match part.as_str() {
                "+" => {}
                "-" => term.above = Expr::unary(UnaryOp::Neg, term.above),
                _ => term = self.term(part)?.apply(BinaryOp::Mul, term, place)?,
            }
        }
        Ok(term)
    }
}

/// Goes down through rules that only wrap one other, but not into `stop`.
fn descend(mut pair: Pair<Rule>, stop: Rule) -> Pair<Rule> {
    while pair.as_rule() != stop {
        let mut inner = pair.clone().into_inner();
        let (Some(only), None) = (inner.next(), inner.next()) else { break };
        pair = only;
    }
    pair
}

fn call(function: &Named, args: Vec<Fraction>) -> Result<Fraction> {
    let quotient = |a: &Fraction, b: &Fraction| a.clone().apply(BinaryOp::Div, b.clone(), function.span);
    match (function.name.as_str(), args.as_slice()) {
        ("floor", [a]) => Ok(a.floor()),
        ("ceil", [a]) => Ok(a.ceil()),
        ("floord", [a, b]) => Ok(quotient(a, b)?.floor()),
        ("ceild", [a, b]) => Ok(quotient(a, b)?.ceil()),
        (name @ ("min" | "max"), [first, rest @ ..]) => {
            check_run(args.len(), function.span)?;
            rest.iter().try_fold(first.clone(), |a, b| {
                let above = Expr::call(&format!("{name}imum"), vec![a.times(b.below), b.times(a.below)]);
                Ok(Fraction {
                    above,
                    below: a.below.checked_mul(b.below).ok_or_else(|| too_large(function.span))?,
                })
            })
        }
        (name, _) => Err(Diagnostic::error(function.span, format!("a domain cannot use `{name}` like this"))
            .hint(
                "it has `floor(x)`, `ceil(x)`, `floord(x, 4)`, `ceild(x, 4)`, `min(x, y)` and `max(x, y)`",
            )),
    }
}

fn not_affine(span: Span) -> Diagnostic {
    Diagnostic::error(
        span,
        "this is not affine: it may multiply by constants only, and divide by positive ones",
    )
    .hint("give the value a name of its own, as an argument or as a temporary such as `<> count = n*m`")
}

fn too_large(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this number does not fit in 64 bits")
}

impl Fraction {
    fn whole(above: Expr) -> Self {
        Self { above, below: 1 }
    }

    /// The numerator, scaled.
    fn times(&self, factor: i64) -> Expr {
        if factor == 1 { self.above.clone() } else { Expr::int(factor) * self.above.clone() }
    }

    fn floor(&self) -> Self {
        Self::whole(Expr::binary(BinaryOp::FloorDiv, self.above.clone(), Expr::int(self.below)))
    }

    fn ceil(&self) -> Self {
        Self { above: self.above.clone() + Expr::int(self.below - 1), below: self.below }.floor()
    }

    fn arguments_of(&self, name: &str) -> Option<[Fraction; 2]> {
        let ExprKind::Call { function, args, .. } = self.above.kind() else { return None };
        let part = |at: usize| Fraction { above: args[at].clone(), below: self.below };
        (function == name).then(|| [part(0), part(1)])
    }

    fn apply(self, op: BinaryOp, other: Fraction, span: Span) -> Result<Fraction> {
        let constant = |term: &Fraction| term.above.eval(&|_| None);
        let divisor = || constant(&other).filter(|&divisor| divisor > 0).ok_or_else(|| not_affine(span));
        let over = |above, factor| {
            Ok(Fraction { above, below: self.below.checked_mul(factor).ok_or_else(|| too_large(span))? })
        };
        match op {
            BinaryOp::Mul if constant(&self).or(constant(&other)).is_none() => Err(not_affine(span)),
            BinaryOp::Mul => over(self.above.clone() * other.above.clone(), other.below),
            BinaryOp::Div => over(self.times(other.below), divisor()?),
            BinaryOp::FloorDiv => Ok(over(self.times(other.below), divisor()?)?.floor()),
            _ => {
                if op == BinaryOp::Mod {
                    divisor()?;
                }
                over(Expr::binary(op, self.times(other.below), other.times(self.below)), other.below)
            }
        }
    }
}
