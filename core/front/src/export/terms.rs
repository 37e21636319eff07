//! Spelling typed expressions so that loopy's parser and type inference read them as we do.

use std::collections::{BTreeMap, BTreeSet};

use base::sets::{Aff, Set};
use base::{Name, Result};
use ir::kernel::{BinaryOp, Dtype, Kernel, Scalar, UnaryOp};
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::beyond_loopy;

/// The functions that loopy has for OpenCL, under the names that we give them too.
const FUNCTIONS: &str = "abs minimum maximum clamp real imag conj sqrt exp log sin cos tan sinh cosh tanh rsqrt log10 asin acos \
                         atan atan2 erf erfc floor ceil isnan dot";

pub struct Speller<'a> {
    pub kernel: &'a Kernel,
    /// The name in the script of each variable, and of each loop that is open.
    names: BTreeMap<Name, Name>,
    taken: BTreeSet<Name>,
    /// The rules that stand for conversions, since loopy's text has no syntax for them.
    casts: BTreeMap<Scalar, Name>,
    /// The arrays that are read or written by their offsets, so that their layout matters.
    pub flat: BTreeSet<Name>,
}

impl<'a> Speller<'a> {
    pub fn new(kernel: &'a Kernel) -> Self {
        let (names, taken, casts, flat) = Default::default();
        let mut speller = Self { kernel, names, taken, casts, flat };
        // The script's own names come first, so that they stay as they are.
        let (own, made): (Vec<_>, Vec<_>) =
            kernel.variables.iter().partition(|variable| identifier(&variable.name) == *variable.name);
        own.into_iter().chain(made).for_each(|variable| _ = speller.rename(&variable.name));
        speller
    }

    pub fn fresh(&mut self, base: &str) -> Name {
        let name = Name::fresh(&identifier(base), |name| self.taken.contains(name));
        self.taken.insert(name);
        name
    }

    pub fn rename(&mut self, old: &Name) -> Name {
        let name = self.fresh(old);
        self.names.insert(*old, name);
        name
    }

    pub fn name(&self, old: &Name) -> Name {
        *self.names.get(old).unwrap_or(old)
    }

    pub fn renamed(&self, set: &Set) -> Set {
        set.substitute(&|name| Some(Aff::var(self.name(name))))
    }

    /// A set as a statement's condition, unless it always holds. isl's notation brackets all that needs it.
    pub fn condition(&self, set: &Set) -> Option<String> {
        let isl = self.renamed(set).to_string();
        let python =
            isl.replace("floor(", "(").replace('/', " // ").replace(" mod ", " % ").replace(" = ", " == ");
        (isl != "true").then(|| if set.pieces().len() > 1 { format!("({python})") } else { python })
    }

    pub fn has_casts(&self) -> bool {
        !self.casts.is_empty()
    }

    pub fn cast_rules(&self) -> Vec<String> {
        let rule = |(scalar, name): (&Scalar, &Name)| {
            format!(
                "lp.SubstitutionRule(\"{name}\", (\"x\",), lp.TypeCast(np.{}, var(\"x\")))",
                scalar.name()
            )
        };
        self.casts.iter().map(rule).collect()
    }

    fn cast(&mut self, scalar: Scalar, operand: &str) -> String {
        let name =
            self.casts.get(&scalar).cloned().unwrap_or_else(|| self.fresh(&format!("to_{}", scalar.name())));
        format!("{}({operand})", self.casts.entry(scalar).or_insert(name))
    }

    pub fn term(&mut self, term: &Term) -> Result<String> {
        let spelled = self.operation(term)?;
        // loopy infers a wider type for these than its code has, and so would drop a conversion to that type.
        let is_widened = |scalar: &Scalar| match term.kind() {
            TermKind::Unary(UnaryOp::Neg, _) | TermKind::Binary(BinaryOp::Sub | BinaryOp::Pow, ..) => {
                scalar.is_unsigned()
            }
            TermKind::Binary(BinaryOp::Shl | BinaryOp::Shr, ..) => scalar.is_signed(),
            _ => false,
        };
        Ok(match term.dtype.as_scalar().filter(is_widened) {
            Some(scalar) => self.cast(scalar, &spelled),
            None => spelled,
        })
    }

    fn operation(&mut self, term: &Term) -> Result<String> {
        let scalar = term.dtype.element().unwrap_or(Scalar::I32);
        Ok(match term.kind() {
            TermKind::Int(value) if matches!(scalar, Scalar::I32 | Scalar::Bool) => value.to_string(),
            TermKind::Int(value) => self.cast(scalar, &value.to_string()),
            _ if scalar.is_half() => return Err(beyond_loopy(term.span, "a 16-bit float")),
            TermKind::Float(value) => float(*value, scalar),
            // loopy would read `1.0dj` as a real number.
            TermKind::Complex(real, imaginary) => {
                format!("{} + {}j", float(*real, scalar), float(*imaginary, scalar).trim_end_matches('d'))
            }
            TermKind::Var(name) => self.name(name).to_string(),
            TermKind::Load(place) => self.place(place)?,
            TermKind::Unary(UnaryOp::Not, operand) => format!("not {}", self.operand(operand)?),
            TermKind::Unary(op, operand) => {
                format!("{}{}", if *op == UnaryOp::Neg { "-" } else { "~" }, self.operand(operand)?)
            }
            TermKind::Binary(op, left, right) => self.binary(*op, left, right)?,
            TermKind::If { condition, then, otherwise } => format!(
                "{} if {} else {}",
                self.operand(then)?,
                self.operand(condition)?,
                self.operand(otherwise)?
            ),
            TermKind::Cast(operand) if term.dtype == Dtype::BOOL => {
                format!("({} != 0)", self.compared(operand)?)
            }
            TermKind::Cast(operand) if scalar.real().is_float() && needs_integers(operand) => {
                self.sealed(operand).map(|operand| self.cast(scalar, &operand))?
            }
            TermKind::Cast(operand) if term.dtype.as_scalar().is_some() => {
                self.term(operand).map(|operand| self.cast(scalar, &operand))?
            }
            TermKind::Cast(_) => return Err(beyond_loopy(term.span, "a conversion between vector types")),
            TermKind::Math(math, args) => self.call(term, *math, args)?,
            TermKind::Field(inner, at) => format!("{}.{}", self.operand(inner)?, member(&inner.dtype, *at).0),
            TermKind::Vector(lanes) => {
                let count = if let Dtype::Vector(_, count) = term.dtype { count.into() } else { lanes.len() };
                format!(
                    "make_{}({})",
                    super::declarations::opencl_name(&term.dtype),
                    self.list(lanes.iter().cycle().take(count))?
                )
            }
        })
    }

    /// A term that binds as tightly as a name.
    pub fn operand(&mut self, term: &Term) -> Result<String> {
        let spelled = self.term(term)?;
        let is_compound = matches!(
            term.kind(),
            TermKind::Unary(..) | TermKind::Binary(..) | TermKind::If { .. } | TermKind::Complex(..)
        );
        Ok(if is_compound || spelled.starts_with('-') { format!("({spelled})") } else { spelled })
    }

    /// An integer divided by one. loopy brackets a dividend and keeps its literals whole, whatever is around it.
    fn sealed(&mut self, term: &Term) -> Result<String> {
        let one = Term::whole(1, term.dtype.element().unwrap_or(Scalar::I32), term.span);
        Ok(format!("{} // {}", self.operand(term)?, self.term(&one)?))
    }

    /// An operand of a comparison. loopy prints `(a & b) == c` and `a != (b == c)` with no brackets.
    fn compared(&mut self, term: &Term) -> Result<String> {
        match term.kind() {
            TermKind::Binary(BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor, ..) => {
                Ok(format!("({})", self.sealed(term)?))
            }
            _ if term.dtype == Dtype::BOOL => self.term(term).map(|truth| self.cast(Scalar::I32, &truth)),
            _ => self.operand(term),
        }
    }

    /// Sums and products are the only operators whose precedence loopy shares with Python throughout.
    fn binary(&mut self, op: BinaryOp, left: &Term, right: &Term) -> Result<String> {
        use BinaryOp::*;
        if matches!(op, FloorDiv | Mod) && left.dtype.element().is_some_and(Scalar::is_float) {
            return Err(beyond_loopy(left.span, &format!("`{}` on floats", op.python().0)));
        }
        if op == Div && left.dtype.as_scalar().is_none() {
            return Err(beyond_loopy(left.span, "a division of vectors"));
        }
        let mut side = |term: &Term, is_left: bool| match (op, term.kind()) {
            (Add | Sub, TermKind::Binary(Mul, ..)) => self.term(term),
            (Add | Sub, TermKind::Binary(Add | Sub, ..)) if is_left => self.term(term),
            _ if op.is_comparison() => self.compared(term),
            _ => self.operand(term),
        };
        let space = if op == Mul || op == Pow { "" } else { " " };
        Ok(format!("{}{space}{}{space}{}", side(left, true)?, op.python().0, side(right, false)?))
    }

    fn call(&mut self, term: &Term, math: Math, args: &[Term]) -> Result<String> {
        let known = FUNCTIONS.split(' ').find(|name| Math::named(name) == Some(math));
        let Some(name) = known else {
            let ours = ir::typed::FUNCTIONS
                .iter()
                .find(|function| function.math == math)
                .and_then(|function| function.names.first());
            return Err(beyond_loopy(
                term.span,
                &ours.map_or("this function".to_owned(), |name| format!("the function `{name}`")),
            ));
        };
        let call = format!("{name}({})", self.list(args)?);
        // loopy's `abs` of an integer is unsigned.
        Ok(match term.dtype.as_scalar().filter(|scalar| math == Math::Abs && scalar.is_integer()) {
            Some(scalar) => self.cast(scalar, &call),
            None => call,
        })
    }

    /// To loopy, the `else` of a bare conditional takes in the rest of the list.
    fn list<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) -> Result<String> {
        let item = |term: &Term| match term.kind() {
            TermKind::If { .. } => self.operand(term),
            _ => self.term(term),
        };
        Ok(terms.into_iter().map(item).collect::<Result<Vec<_>>>()?.join(", "))
    }

    pub fn place(&mut self, place: &Place) -> Result<String> {
        let (name, indices) = (self.name(&place.variable), self.list(place.index.terms())?);
        let mut spelled = match place.index {
            Index::Flat(_) => {
                self.flat.insert(place.variable);
                format!("{name}[[{indices}]]")
            }
            _ if indices.is_empty() => name.to_string(),
            _ => format!("{name}[{indices}]"),
        };
        let mut dtype = self
            .kernel
            .variable(&place.variable)
            .and_then(|variable| variable.dtype.clone())
            .unwrap_or(Dtype::I32);
        for at in &place.path {
            let (member, inner) = member(&dtype, *at);
            (spelled, dtype) = (format!("{spelled}.{member}"), inner);
        }
        Ok(spelled)
    }
}

/// Whether an integer would go wrong if its literals were floats, as loopy makes them in a statement on floats.
fn needs_integers(term: &Term) -> bool {
    use BinaryOp::{Add, Mul, Sub};
    match term.kind() {
        _ if !term.dtype.as_scalar().is_some_and(Scalar::is_integer) => false,
        TermKind::Int(_) | TermKind::Var(_) | TermKind::Load(_) | TermKind::Field(..) => false,
        TermKind::Binary(Add | Sub | Mul, a, b) if term.dtype == Dtype::I32 => {
            needs_integers(a) || needs_integers(b)
        }
        _ => true,
    }
}

/// The name and type of a struct's field or a vector's lane.
fn member(dtype: &Dtype, at: usize) -> (String, Dtype) {
    match dtype {
        Dtype::Struct(record) => (record.fields[at].name.to_string(), record.fields[at].dtype.clone()),
        Dtype::Scalar(scalar) | Dtype::Vector(scalar, _) => (format!("s{at:x}"), (*scalar).into()),
    }
}

/// The suffix keeps loopy from giving a literal the type of the statement's target.
fn float(value: f64, scalar: Scalar) -> String {
    let (suffix, digits) = if scalar.real() == Scalar::F32 {
        ('f', format!("{:?}", value as f32))
    } else {
        ('d', format!("{value:?}"))
    };
    match value.is_finite() {
        true => format!("{digits}{suffix}"),
        false => format!("({:?}{suffix} / 0.0{suffix})", if value.is_nan() { 0.0 } else { value.signum() }),
    }
}

/// The compiler's own names hold characters that an identifier cannot.
fn identifier(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
