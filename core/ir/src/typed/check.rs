//! From an expression to a typed term: literals, variables, fields and conditionals.

use base::{Diagnostic, Name, Span};

use super::promote::{Freedom, Operand, as_index, common};
use super::{Complex, Index, Place, Term, TermKind};
use crate::kernel::{Dtype, Expr, ExprKind, Kernel, Scalar, Variable};

/// Why an expression has no type.
pub enum Stop {
    /// It uses a variable whose type is not known yet.
    Open(Name),
    Error(Box<Diagnostic>),
}

pub type Typing<T> = Result<T, Stop>;

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(Box::new(error))
    }
}

impl From<Stop> for Diagnostic {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Open(name) => Diagnostic::error(Span::NONE, format!("the type of `{name}` is not known"))
                .hint(format!("give it one with `lp.add_dtypes(knl, {{\"{name}\": np.float32}})`")),
            Stop::Error(error) => *error,
        }
    }
}

/// What the value of an expression is for, which settles the types of its literals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It gives its type to a variable, so loopy's rules hold to the letter.
    Inference,
    Store(Scalar),
    /// It is a condition, an index or a struct.
    Other,
}

pub struct Checker<'a> {
    pub kernel: &'a Kernel,
    pub purpose: Purpose,
    /// Variables that so far have been given nothing but literals that are not negative.
    pub naturals: &'a [Name],
    /// The places where the result departs from loopy's.
    pub notes: Vec<Diagnostic>,
    pub is_in_cast: bool,
}

impl<'a> Checker<'a> {
    pub fn new(kernel: &'a Kernel, purpose: Purpose) -> Self {
        Self { kernel, purpose, naturals: &[], notes: Vec::new(), is_in_cast: false }
    }

    pub fn operand(&mut self, expr: &Expr) -> Typing<Operand> {
        let span = expr.span;
        match expr.kind() {
            ExprKind::Bool(value) => Ok(Term::whole((*value).into(), Scalar::Bool, span).into()),
            ExprKind::Int(value) => integer_literal(*value, span),
            ExprKind::Real { value, single } => Ok(self.real_literal(*value, *single, span)),
            ExprKind::Imaginary(value) => {
                Ok(self.free_real(Term::number(Complex::new(0.0, *value), Scalar::C128, span), true))
            }
            ExprKind::Var(name) => self.name(expr, name),
            ExprKind::Index { .. } | ExprKind::Linear { .. } => self.load(expr),
            ExprKind::Field(inner, name) => self.field(inner, name, span),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, span),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, span),
            ExprKind::If { condition, then, otherwise } => self.conditional(condition, then, otherwise, span),
            ExprKind::Cast(dtype, operand) => {
                // loopy computes a cast's operand in its own type, so its literals keep their fractions there too.
                let outer = std::mem::replace(&mut self.is_in_cast, true);
                let converted = self.converted(operand, dtype);
                self.is_in_cast = outer;
                Ok(converted?.into())
            }
            ExprKind::Call { .. } | ExprKind::Reduce(_) => self.only_result(expr),
            ExprKind::SubArray { .. } | ExprKind::Slice { .. } => {
                Err(refuse(span, "a part of an array can only be passed to a kernel that is called", None))
            }
        }
    }

    /// The expression as an assignment to a variable of type `dtype` computes it.
    pub fn converted(&mut self, expr: &Expr, dtype: &Dtype) -> Typing<Term> {
        let value = self.with_purpose(Purpose::storing(dtype), |checker| checker.operand(expr))?;
        Ok(super::operators::truncated_quotient(&value, dtype).map_or_else(|| value.convert(dtype), Ok)?)
    }

    pub fn condition(&mut self, expr: &Expr) -> Typing<Term> {
        let value = self.with_purpose(Purpose::Other, |checker| checker.operand(expr))?;
        Ok(value.convert(&Dtype::BOOL)?)
    }

    pub fn with_purpose<T>(&mut self, purpose: Purpose, job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.purpose, purpose);
        let result = job(self);
        self.purpose = outer;
        result
    }

    pub fn note(&mut self, span: Span, message: &str) {
        if !self.notes.iter().any(|note| note.message == message) {
            self.notes.push(Diagnostic::note(span, message));
        }
    }

    fn real_literal(&mut self, value: f64, single: bool, span: Span) -> Operand {
        let term = |scalar| Term::number(Complex::new(value, 0.0), scalar, span);
        if single {
            return term(Scalar::F32).into();
        }
        let is_for_integer = matches!(self.purpose, Purpose::Store(target) if target.is_integer());
        if value.fract() != 0.0 && is_for_integer && !self.is_in_cast {
            self.note(
                span,
                "this literal keeps its fraction; loopy would drop it, as the target is an integer",
            );
        }
        self.free_real(term(Scalar::F64), !value.is_nan() && Scalar::F32.round(value) != value)
    }

    /// A double-precision term of literals and integers. `wide` says whether loopy takes it as such.
    pub fn free_real(&self, term: Term, wide: bool) -> Operand {
        let free = Operand { term, freedom: Freedom::Real { wide } };
        match self.purpose {
            Purpose::Inference => free.settled().into(),
            Purpose::Store(target) if target.real() == Scalar::F64 => free.term.into(),
            _ => free,
        }
    }

    /// A name that is no variable counts a loop.
    fn name(&mut self, expr: &Expr, name: &Name) -> Typing<Operand> {
        let dtype = match self.kernel.variable(name) {
            None => Dtype::I32,
            Some(variable) if variable.is_value() => dtype_of(variable)?,
            Some(_) => return self.load(expr),
        };
        Ok(Term::new(TermKind::Var(*name), dtype, expr.span).into())
    }

    fn load(&mut self, expr: &Expr) -> Typing<Operand> {
        let (place, dtype) = self.place(expr)?;
        let is_natural = self.naturals.contains(&place.variable);
        let freedom = if is_natural { Freedom::Integer { natural: true } } else { Freedom::Fixed };
        Ok(Operand { term: Term::new(TermKind::Load(place), dtype, expr.span), freedom })
    }

    /// The place that an expression names, and its type.
    pub fn place(&mut self, expr: &Expr) -> Typing<(Place, Dtype)> {
        let span = expr.span;
        if let ExprKind::Field(inner, name) = expr.kind() {
            let (mut place, whole) = self.place(inner)?;
            let (at, dtype) = member(&whole, name, span)?;
            place.path.push(at);
            return Ok((Place { span, ..place }, dtype));
        }
        let name =
            expr.variable().ok_or_else(|| refuse(span, "this is no variable or array element", None))?;
        let variable = self.kernel.find_variable(name, span)?;
        if variable.is_value() {
            let message = format!("`{name}` is passed by value, so it cannot be written or indexed");
            return Err(refuse(span, &message, Some("declare it with `lp.GlobalArg`")));
        }
        let index = match (expr.kind(), expr.as_element()) {
            (ExprKind::Linear { index, .. }, _) => Index::Flat(self.index(index)?),
            (_, Some((_, indices))) if indices.len() == variable.axes.len() => {
                Index::Axes(indices.iter().map(|index| self.index(index)).collect::<Typing<_>>()?)
            }
            _ => return Err(wrong_rank(variable, expr)),
        };
        Ok((
            Place { variable: *name, index, path: Vec::new(), written: Some(expr.clone()), span },
            dtype_of(variable)?,
        ))
    }

    pub fn index(&mut self, expr: &Expr) -> Typing<Term> {
        let index = self.with_purpose(Purpose::Store(Scalar::I32), |checker| checker.operand(expr))?;
        if let Some(value) = index.literal().filter(|&value| !Scalar::I32.holds(value)) {
            return Err(refuse(expr.span, &format!("the index {value} does not fit an int32"), None));
        }
        match index.term.dtype.as_scalar() {
            Some(scalar) if !scalar.real().is_float() => Ok(as_index(&index.term)),
            _ => {
                let message = format!("an index must be an integer, and this is {}", index.settled().dtype);
                Err(refuse(expr.span, &message, Some("divide with `//`, or convert with `int32(…)`")))
            }
        }
    }

    fn field(&mut self, inner: &Expr, name: &Name, span: Span) -> Typing<Operand> {
        let whole = self.operand(inner)?;
        if let ("real" | "imag", Dtype::Scalar(_)) = (name.as_str(), &whole.term.dtype) {
            return self.math(
                if name == "real" { super::Math::Real } else { super::Math::Imag },
                &[whole],
                span,
            );
        }
        let (at, dtype) = member(&whole.term.dtype, name, span)?;
        let kind = match whole.term.kind() {
            TermKind::Load(place) => {
                TermKind::Load(Place { path: [&place.path[..], &[at]].concat(), span, ..place.clone() })
            }
            _ => TermKind::Field(whole.term.clone(), at),
        };
        Ok(Term::folded(kind, dtype, span).into())
    }

    pub fn conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: &Expr,
        span: Span,
    ) -> Typing<Operand> {
        let condition = self.condition(condition)?;
        let (then, otherwise) = (self.operand(then)?, self.operand(otherwise)?);
        let (mut dtype, freedom) = common(&[&then, &otherwise])?;
        if then.term.dtype != otherwise.term.dtype {
            dtype = self.without_halves(dtype);
        }
        let kind =
            TermKind::If { condition, then: then.convert(&dtype)?, otherwise: otherwise.convert(&dtype)? };
        Ok(Operand { term: Term::folded(kind, dtype, span), freedom })
    }
}

impl Purpose {
    pub fn storing(dtype: &Dtype) -> Self {
        dtype.element().map_or(Self::Other, Self::Store)
    }
}

pub fn refuse(span: Span, message: &str, hint: Option<&str>) -> Stop {
    Diagnostic::error(span, message).with(|it| it.hint = hint.map(String::from)).into()
}

/// An integer literal has the first of int32, int64 and uint64 that holds it.
pub fn integer_literal(value: i128, span: Span) -> Typing<Operand> {
    let scalar = [Scalar::I32, Scalar::I64, Scalar::U64].into_iter().find(|scalar| scalar.holds(value));
    let hint = "for a float, write it with a decimal point";
    let scalar = scalar.ok_or_else(|| refuse(span, "this integer does not fit in 64 bits", Some(hint)))?;
    Ok(Operand { term: Term::whole(value, scalar, span), freedom: Freedom::Integer { natural: value >= 0 } })
}

fn dtype_of(variable: &Variable) -> Typing<Dtype> {
    variable.dtype.clone().ok_or(Stop::Open(variable.name))
}

fn wrong_rank(variable: &Variable, access: &Expr) -> Stop {
    let count =
        |count: usize, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
    let (axes, indices) =
        (count(variable.axes.len(), "axis", "axes"), count(access.children().len(), "index", "indices"));
    let message = format!("`{}` has {axes}, but is used here with {indices}", variable.name);
    Diagnostic::error(access.span, message).label(variable.span, "its shape comes from here").into()
}

/// The position and type of a struct's field or a vector's lane.
pub fn member(dtype: &Dtype, name: &str, span: Span) -> Result<(usize, Dtype), Diagnostic> {
    let members: Vec<(String, usize, Dtype)> = match dtype {
        Dtype::Scalar(_) => {
            return Err(Diagnostic::error(span, format!("a value of type {dtype} has no fields")));
        }
        Dtype::Struct(record) => {
            let fields = record.fields.iter().enumerate();
            fields.map(|(at, field)| (field.name.to_string(), at, field.dtype.clone())).collect()
        }
        Dtype::Vector(scalar, lanes) => {
            let lanes = 0..usize::from(*lanes);
            let letters = "xyzw".chars().map(String::from).zip(lanes.clone());
            let numbers = lanes.flat_map(|lane| [(format!("s{lane:x}"), lane), (format!("s{lane:X}"), lane)]);
            let mut names: Vec<_> = letters.chain(numbers).collect();
            names.dedup();
            names.into_iter().map(|(name, lane)| (name, lane, (*scalar).into())).collect()
        }
    };
    let unknown = || Diagnostic::unknown(span, "field", name, members.iter().map(|member| &member.0));
    let (_, at, dtype) = members.iter().find(|member| member.0 == name).ok_or_else(unknown)?;
    Ok((*at, dtype.clone()))
}
