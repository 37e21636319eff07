//! Statements as straight code on scalar registers. A vector, struct or complex number takes a register a part.

use base::sets::Aff;
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, Dtype, Scalar, UnaryOp};
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::Resolved;
use super::formula::{ResolvedAff, ResolvedSet};
use crate::arithmetic::{ComplexFunction, ScalarOp};

pub type Register = usize;

/// Never written, so it is an integer's zero and a float's.
const ZERO: Register = 0;

pub struct ResolvedStatement {
    pub domain: ResolvedSet,
    pub instructions: Vec<RegisterOp>,
}

pub enum RegisterOp {
    Apply {
        operation: ScalarOp,
        result: Register,
        operands: [Register; 4],
        span: Span,
    },
    Count {
        formula: ResolvedAff,
        result: Register,
    },
    /// Loads into consecutive registers.
    Load {
        place: ResolvedPlace,
        result: Register,
    },
    Store {
        place: ResolvedPlace,
        values: Vec<(Register, Scalar)>,
    },
    /// Ends the statement unless the predicate may hold.
    Require(Register),
    /// Goes to an instruction if the condition surely has this value. If it is in doubt, both branches run.
    SkipIf {
        condition: Register,
        value: bool,
        to: usize,
    },
    Choose {
        condition: Register,
        then: Register,
        otherwise: Register,
        scalar: Scalar,
        result: Register,
    },
}

/// Consecutive scalars within one element.
pub struct ResolvedPlace {
    pub memory: usize,
    pub axes: Vec<ResolvedAxis>,
    /// It holds whether computing an index overflowed, if that can happen.
    pub overflow: Option<Register>,
    pub first: usize,
    pub count: usize,
    pub span: Span,
}

pub struct ResolvedAxis {
    pub index: ResolvedIndex,
    pub length: i64,
    pub stride: i64,
}

pub enum ResolvedIndex {
    Affine(ResolvedAff),
    Computed(Register),
}

struct Coder<'p, 'a> {
    resolved: &'p mut Resolved<'a>,
    instructions: Vec<RegisterOp>,
    /// Where the operation at hand was written.
    span: Span,
    /// The loads so far, with their registers. A test for overflow holds its subscript's very terms.
    loaded: Vec<(Term, Vec<Register>)>,
    /// A subscript is being tested for overflow, with the values that it has just loaded.
    is_testing: bool,
}

impl Resolved<'_> {
    pub(super) fn code(&mut self, at: usize) -> Result<ResolvedStatement> {
        let (statement, effect) = (&self.scheduled.kernel.statements[at], &self.scheduled.effects[at]);
        let domain = self.domain(&statement.domain);
        let mut coder = Coder {
            resolved: self,
            instructions: Vec::new(),
            span: statement.span,
            loaded: Vec::new(),
            is_testing: false,
        };
        for predicate in &effect.predicates {
            let holds = coder.term(predicate)?[0];
            coder.instructions.push(RegisterOp::Require(holds));
        }
        let mut stores = Vec::new();
        for (place, value) in &effect.stores {
            let scalars = value.dtype.parts().into_iter().map(|part| part.scalar);
            let registers = match updates_half(place, value) {
                Some((operand, operation)) => {
                    let computed = coder.term(operand)?;
                    vec![coder.apply(operation, &computed)]
                }
                None => coder.term(value)?,
            };
            let values = registers.into_iter().zip(scalars).collect();
            stores.push(RegisterOp::Store { place: coder.place(place)?, values });
        }
        coder.instructions.append(&mut stores);
        Ok(ResolvedStatement { domain, instructions: coder.instructions })
    }
}

/// The sum or product that a store rounds to 16 bits, if its own target is in that, and the rounding.
pub fn updates_half<'t>(place: &Place, value: &'t Term) -> Option<(&'t Term, ScalarOp)> {
    let TermKind::Cast(operand) = value.kind() else { return None };
    let (from, to) = (operand.dtype.as_scalar()?, value.dtype.as_scalar().filter(|it| it.is_half())?);
    let is_update =
        matches!(operand.kind(), TermKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..))
            && operand.any(&|part| matches!(part.kind(), TermKind::Load(own) if own == place));
    is_update.then_some((operand, ScalarOp::Update { from, to }))
}

impl Coder<'_, '_> {
    /// The registers that hold the term's parts.
    fn term(&mut self, term: &Term) -> Result<Vec<Register>> {
        Ok(match term.kind() {
            TermKind::Int(value) => vec![self.register(*value as u64)],
            TermKind::Float(value) => vec![self.register(value.to_bits())],
            TermKind::Complex(re, im) => vec![self.register(re.to_bits()), self.register(im.to_bits())],
            TermKind::Var(name) if self.resolved.memory(name).is_some() => {
                self.load(term, &Place { span: term.span, ..Place::new(*name, Index::Axes(Vec::new())) })?
            }
            TermKind::Var(name) => {
                let (formula, result) = (self.resolved.formula(&Aff::var(name)), self.register(0));
                self.instructions.push(RegisterOp::Count { formula, result });
                vec![result]
            }
            TermKind::Load(place) => self.load(term, place)?,
            TermKind::If { condition, then, otherwise } => self.choice(condition, then, otherwise)?,
            TermKind::Binary(BinaryOp::And, left, right) => {
                self.choice(left, right, &Term::whole(0, Scalar::Bool, term.span))?
            }
            TermKind::Binary(BinaryOp::Or, left, right) => {
                self.choice(left, &Term::whole(1, Scalar::Bool, term.span), right)?
            }
            _ => {
                let operands =
                    term.children().into_iter().map(|child| self.term(child)).collect::<Result<Vec<_>>>()?;
                self.span = term.span;
                self.operation(term, &operands)
            }
        })
    }

    fn operation(&mut self, term: &Term, operands: &[Vec<Register>]) -> Vec<Register> {
        let (types, width) = (term.children(), term.dtype.parts().len());
        let element = |at: usize| types[at].dtype.element().unwrap_or(Scalar::I32);
        let (from, to) = (element(0), term.dtype.element().unwrap_or(Scalar::I32));
        match term.kind() {
            TermKind::Field(whole, at) => operands[0][whole.dtype.member(*at).0..][..width].to_vec(),
            TermKind::Vector(_) => operands.concat().into_iter().cycle().take(width).collect(),
            TermKind::Math(Math::Dot, _) => {
                let pairs = operands[0].iter().zip(&operands[1]);
                vec![pairs.fold(ZERO, |sum, (&a, &b)| {
                    let product = self.apply(ScalarOp::Float(BinaryOp::Mul, to), &[a, b]);
                    self.apply(ScalarOp::Float(BinaryOp::Add, to), &[sum, product])
                })]
            }
            _ if from.is_complex() || to.is_complex() => self.complex(term.kind(), from, to, operands),
            kind => {
                let lane = |lane: usize| {
                    let mut scalars: Vec<Register> =
                        operands.iter().map(|parts| parts[lane % parts.len()]).collect();
                    if from.is_float() && scalars.len() == 2 && !element(1).is_float() {
                        scalars[1] = self.cast(element(1), Scalar::F64, scalars[1]);
                    }
                    self.scalar(kind, from, to, &scalars)
                };
                (0..width).map(lane).collect()
            }
        }
    }

    fn scalar(&mut self, kind: &TermKind, from: Scalar, to: Scalar, operands: &[Register]) -> Register {
        let operation = match (kind, from.is_float()) {
            (TermKind::Unary(..), true) => ScalarOp::Negate,
            (TermKind::Unary(UnaryOp::Neg, _), _) => {
                return self.apply(ScalarOp::Integer(BinaryOp::Sub, from), &[ZERO, operands[0]]);
            }
            (TermKind::Unary(..), _) => {
                let ones = self.register(from.wrap(-1) as u64);
                return self.apply(ScalarOp::Integer(BinaryOp::BitXor, from), &[ones, operands[0]]);
            }
            (TermKind::Binary(op, ..), true) if op.is_comparison() => ScalarOp::Compare(*op),
            (TermKind::Binary(op, ..), true) => ScalarOp::Float(*op, from),
            (TermKind::Binary(op, ..), false) => ScalarOp::Integer(*op, from),
            (TermKind::Math(function, _), true) => ScalarOp::Math(*function, from),
            (TermKind::Math(function, _), false) => ScalarOp::IntegerMath(*function, from),
            _ => ScalarOp::Cast { from, to },
        };
        self.apply(operation, operands)
    }

    /// Sums and products are taken apart, so that they round as a device's do and stay exact on whole numbers.
    fn complex(
        &mut self,
        kind: &TermKind,
        from: Scalar,
        to: Scalar,
        operands: &[Vec<Register>],
    ) -> Vec<Register> {
        use BinaryOp::{Add, BitAnd, BitOr, Eq, Mul, Ne, Sub};
        let real = from.real();
        let part = |operand: usize, part: usize| {
            operands.get(operand).and_then(|parts| parts.get(part)).map_or(ZERO, |&held| held)
        };
        let (a, b, mut c, d) = (part(0, 0), part(0, 1), part(1, 0), part(1, 1));
        let float = |coder: &mut Self, op, x, y| coder.apply(ScalarOp::Float(op, real), &[x, y]);
        let function = match kind {
            TermKind::Cast(_) if to != Scalar::Bool => {
                return [a, b].map(|held| self.cast(real, to.real(), held)).to_vec();
            }
            TermKind::Cast(_) | TermKind::Binary(Eq | Ne, ..) => {
                let (op, join) = if let TermKind::Binary(Eq, ..) = kind { (Eq, BitAnd) } else { (Ne, BitOr) };
                let both = [[a, c], [b, d]].map(|pair| self.apply(ScalarOp::Compare(op), &pair));
                return vec![self.apply(ScalarOp::Integer(join, Scalar::Bool), &both)];
            }
            TermKind::Binary(op @ (Add | Sub), ..) => {
                return vec![float(self, *op, a, c), float(self, *op, b, d)];
            }
            TermKind::Binary(Mul, ..) => {
                let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| float(self, Mul, x, y));
                return vec![float(self, Sub, ac, bd), float(self, Add, ad, bc)];
            }
            TermKind::Binary(op, _, right) => {
                if right.dtype == Dtype::I32 {
                    c = self.cast(Scalar::I32, Scalar::F64, c);
                }
                ComplexFunction::Binary(*op)
            }
            TermKind::Math(Math::Real, _) => return vec![a],
            TermKind::Math(Math::Imag, _) => return vec![b],
            TermKind::Math(Math::Conj, _) => return vec![a, self.apply(ScalarOp::Negate, &[b])],
            TermKind::Math(Math::Abs, _) => {
                return vec![self.apply(ScalarOp::Math(Math::Hypot, real), &[a, b])];
            }
            TermKind::Math(function, _) => ComplexFunction::Math(*function),
            _ => return [a, b].map(|held| self.apply(ScalarOp::Negate, &[held])).to_vec(),
        };
        let part =
            |imaginary| self.apply(ScalarOp::Complex { function, scalar: real, imaginary }, &[a, b, c, d]);
        [false, true].map(part).to_vec()
    }

    fn choice(&mut self, condition: &Term, then: &Term, otherwise: &Term) -> Result<Vec<Register>> {
        let (parts, condition) = (then.dtype.parts(), self.term(condition)?[0]);
        let mut branch = |term: &Term, value: bool| {
            let skip = self.instructions.len();
            self.instructions.push(RegisterOp::SkipIf { condition, value, to: 0 });
            let registers = self.term(term)?;
            self.instructions[skip] = RegisterOp::SkipIf { condition, value, to: self.instructions.len() };
            Result::<_>::Ok(registers)
        };
        let branches = branch(then, false)?.into_iter().zip(branch(otherwise, true)?);
        let choose = |((then, otherwise), part): (_, ir::data::Part)| {
            let result = self.register(0);
            self.instructions.push(RegisterOp::Choose {
                condition,
                then,
                otherwise,
                scalar: part.scalar,
                result,
            });
            result
        };
        Ok(branches.zip(parts).map(choose).collect())
    }

    fn load(&mut self, term: &Term, place: &Place) -> Result<Vec<Register>> {
        if self.is_testing
            && let Some((_, registers)) =
                self.loaded.iter().rfind(|(other, _)| std::ptr::eq(other.kind(), term.kind()))
        {
            return Ok(registers.clone());
        }
        let place = self.place(place)?;
        let result = self.resolved.registers.len();
        let registers: Vec<Register> = (0..place.count).map(|_| self.register(0)).collect();
        self.instructions.push(RegisterOp::Load { place, result });
        self.loaded.push((term.clone(), registers.clone()));
        Ok(registers)
    }

    fn place(&mut self, place: &Place) -> Result<ResolvedPlace> {
        let undeclared = || Diagnostic::internal(format!("`{}` is not declared", place.variable));
        let memory = self.resolved.memory(&place.variable).ok_or_else(undeclared)?;
        let mut dtype =
            self.resolved.scheduled.kernel.variables[memory].dtype.clone().ok_or_else(undeclared)?;
        let mut first = 0;
        for &at in &place.path {
            let (start, member) = dtype.member(at);
            (first, dtype) = (first + start, member);
        }
        let placement = &self.resolved.memories[memory].placement;
        let extents: Vec<(i64, i64)> = match place.index {
            Index::Axes(_) => {
                placement.shape.iter().map(|&length| length as i64).zip(placement.strides.clone()).collect()
            }
            _ => vec![(placement.size as i64 - placement.offset, 1)],
        };
        let axis =
            |(index, (length, stride))| Ok(ResolvedAxis { index: self.subscript(index)?, length, stride });
        let axes: Vec<ResolvedAxis> =
            place.index.terms().into_iter().zip(extents).map(axis).collect::<Result<_>>()?;
        // An affine index is worked out exactly.
        let computed = place
            .index
            .terms()
            .into_iter()
            .zip(&axes)
            .filter(|(_, axis)| matches!(axis.index, ResolvedIndex::Computed(_)));
        let size = |name: &Name| {
            self.resolved.memory(name).and((self.resolved.sizes)(name)).map(|it| (it.into(), it.into()))
        };
        let overflow = Term::overflow_in(computed.map(|(index, _)| index), &|part| !part.may_overflow(&size));
        let was_testing = std::mem::replace(&mut self.is_testing, true);
        let overflow =
            overflow.map(|condition| self.term(&condition)).transpose()?.map(|registers| registers[0]);
        self.is_testing = was_testing;
        Ok(ResolvedPlace { memory, axes, overflow, first, count: dtype.parts().len(), span: place.span })
    }

    fn subscript(&mut self, index: &Term) -> Result<ResolvedIndex> {
        Ok(match self.affine(index).filter(|aff| !aff.overflowed()) {
            Some(aff) => ResolvedIndex::Affine(self.resolved.formula(&aff)),
            None => ResolvedIndex::Computed(self.term(index)?[0]),
        })
    }

    fn affine(&self, term: &Term) -> Option<Aff> {
        Some(match term.kind() {
            TermKind::Int(_) => term.as_int()?.into(),
            TermKind::Var(name) if self.resolved.memory(name).is_some() => {
                (self.resolved.sizes)(name)?.into()
            }
            TermKind::Var(name) => Aff::var(name),
            TermKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), left, right) => {
                let (left, right) = (self.affine(left)?, self.affine(right)?);
                match (op, left.as_constant()) {
                    (BinaryOp::Add, _) => left + right,
                    (BinaryOp::Sub, _) => left - right,
                    (_, Some(factor)) => right * factor,
                    (_, None) => left * right.as_constant()?,
                }
            }
            _ => return None,
        })
    }

    fn cast(&mut self, from: Scalar, to: Scalar, operand: Register) -> Register {
        if from == to { operand } else { self.apply(ScalarOp::Cast { from, to }, &[operand]) }
    }

    fn apply(&mut self, operation: ScalarOp, given: &[Register]) -> Register {
        let operands = std::array::from_fn(|at| given.get(at).copied().unwrap_or(ZERO));
        let result = self.register(0);
        self.instructions.push(RegisterOp::Apply { operation, result, operands, span: self.span });
        result
    }

    fn register(&mut self, bits: u64) -> Register {
        self.resolved.registers.push(bits);
        self.resolved.registers.len() - 1
    }
}
