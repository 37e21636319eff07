//! `sizeof`, and the functions that count in bytes.

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use super::CReader;
use super::places::{CPlace, Operand};
use super::pointers::moved;
use super::value::{CValue, cast, promoted};
use crate::import::builder::{Life, OpenLoop};
use crate::import::c::standard::{Effect, effect};
use crate::import::c::syntax::{CType, Kind, Length, Node};
use crate::import::c::tokens::Word;
use crate::import::words::refuse;

/// What is done in the loops of [`CReader::each`], given the number of the iteration.
pub type Sweep<'a, 'u> = &'a mut dyn FnMut(&mut CReader<'u>, Expr) -> Result<()>;

impl<'u> CReader<'u> {
    /// The type of an expression, which is not evaluated.
    pub(super) fn type_of(&mut self, node: &Node) -> Result<CType> {
        match (&node.kind, node.parts.first()) {
            (Kind::Name(name), _) if let Some(object) = self.object_named(name) => {
                Ok(self.objects[object].ty.clone())
            }
            (Kind::Cast(ty), _) => Ok(self.resolved(ty)),
            (_, Some(target)) if node.is_update() => self.type_of(target),
            (Kind::Index | Kind::Prefix("*"), Some(array))
                if let Some(inner) = self.type_of(array)?.inner() =>
            {
                Ok(inner.clone())
            }
            _ => {
                let mut ahead = self.ahead();
                match ahead.operand(node)? {
                    Operand::Place(place) => Ok(ahead.type_at(&place)),
                    Operand::Pointer(place) => Ok(CType::Pointer(ahead.type_at(&place).into())),
                    Operand::Number(value) => Ok(CType::Number(value.dtype.map(promoted))),
                    _ => Ok(CType::Void),
                }
            }
        }
    }

    /// The factors of a type's size. A struct's is an unknown of its own, which can only cancel.
    fn size_factors(&mut self, ty: &CType, span: Span) -> Result<Vec<Expr>> {
        let mut factors = Vec::new();
        for layer in ty.layers() {
            factors.push(match layer {
                CType::Array(_, Length::Known(length)) => length.clone(),
                CType::Number(Some(dtype)) => Expr::int(dtype.bytes() as u64),
                CType::Pointer(_) => return Ok([factors, vec![Expr::int(8)]].concat()),
                CType::Number(None) => Expr::var("size."),
                CType::Struct(at) => Expr::var(format!("size.{at}").as_str()),
                _ => return refuse(span, "the size of this is not known"),
            });
        }
        Ok(factors)
    }

    fn measured(&mut self, node: &Node) -> Result<Option<Vec<Expr>>> {
        let ty = match &node.kind {
            Kind::SizeOf(ty) => self.resolved(ty),
            Kind::Prefix("sizeof") => self.type_of(&node.parts[0])?,
            _ => return Ok(None),
        };
        self.size_factors(&ty, node.span).map(Some)
    }

    /// Takes `sizeof a`, or `sizeof a / sizeof a[0]`.
    pub(super) fn size_of(&mut self, node: &Node) -> Result<Option<CValue>> {
        let factors = match (&node.kind, &node.parts[..]) {
            (Kind::Infix("/"), [whole, part]) => match (self.measured(whole)?, self.measured(part)?) {
                (Some(whole), Some(part)) => divided(whole, &part),
                _ => None,
            },
            _ => self.measured(node)?,
        };
        let Some(factors) = factors else { return Ok(None) };
        if !factors.iter().all(|it| self.builder.is_index(it)) {
            return refuse(node.span, "the size of this is not known");
        }
        let bytes = factors.iter().map(|it| cast(Scalar::U64, it.clone())).reduce(|a, b| a * b);
        let bytes = bytes.unwrap_or_else(|| cast(Scalar::U64, Expr::int(1)));
        Ok(Some(CValue::integer(bytes, Scalar::U64, Some(product(factors)))))
    }

    /// The factors of the number of elements of this type in the product of `sizes`, unless data give it.
    fn elements(&mut self, sizes: &[Node], ty: &CType, span: Span) -> Result<Option<Vec<Expr>>> {
        let mut factors = Vec::new();
        for factor in sizes.iter().flat_map(|size| size.operands("*")) {
            match self.measured(factor)? {
                Some(measured) => factors.extend(measured),
                None => match self.trusting(true, |it| it.number(factor))?.index {
                    Some(index) => factors.extend(factors_of(&index)),
                    None => return Ok(None),
                },
            }
        }
        Ok(self.size_factors(ty, span).ok().and_then(|each| divided(factors, &each)))
    }

    /// The first element of a new array, if this is a call of `malloc` or its kin.
    pub(super) fn allocated(&mut self, call: &Node, element: &CType, name: Word) -> Result<Option<CPlace>> {
        let Some(function) = self.library_call(call, Effect::Allocates) else { return Ok(None) };
        let sizes = match (function, &call.parts[..]) {
            ("aligned_alloc" | "memalign", [_, size @ ..]) => size,
            ("calloc", sizes) => sizes,
            (_, sizes) => &sizes[..sizes.len().min(1)],
        };
        let count = self.elements(sizes, element, call.span)?;
        let length = count.clone().map_or(Length::Open, |factors| Length::Known(product(factors)));
        let ty = CType::Array(element.clone().into(), length);
        let first = CPlace::whole(self.add_object(name, ty, Life::Local, call.span)).at(Expr::int(0));
        if function == "calloc" {
            self.fill_each(&count.ok_or_else(|| uncounted(call.span))?, &first, None, call.span)?;
        }
        Ok(Some(first))
    }

    /// The name of the function that is called, if it is the library's and has this effect.
    pub(super) fn library_call(&self, node: &Node, wanted: Effect) -> Option<Word> {
        let Kind::Call(name) = node.kind else { return None };
        (effect(name) == wanted && !self.program.unit.functions.contains_key(name)).then_some(name)
    }

    /// Takes `memcpy`, and `memset` to zero.
    pub(super) fn fill_bytes(&mut self, name: &str, arguments: &[Node], span: Span) -> Result<()> {
        let [target, source, size] = arguments else {
            return refuse(span, format!("`{name}` takes 3 arguments"));
        };
        let mut first = self.pointer(target.uncast())?;
        let mut source = match name.ends_with("memset") {
            true if source.constant().is_some_and(|(value, _)| value == 0) => None,
            true => return refuse(source.span, "`memset` is understood only with 0"),
            false => {
                let ty = self.type_at(&first);
                Some(self.pointer_to(source.uncast(), &ty, "")?.ok_or_else(|| uncounted(span))?)
            }
        };
        for place in [&mut first].into_iter().chain(&mut source) {
            *place = self.pinned(place.clone(), span)?;
        }
        let mut count = self.elements(std::slice::from_ref(size), &self.type_at(&first), span)?;
        // The first element of a row stands for the rows, if whole ones are counted.
        while let (Some(row), Some(other)) =
            (whole_row(&first), source.as_ref().map_or(Some(None), |it| whole_row(it).map(Some)))
            && let ty @ CType::Array(..) = self.type_at(&row)
            && other.as_ref().is_none_or(|it| self.type_at(it).length() == ty.length())
            && let Some(rows) = self.elements(std::slice::from_ref(size), &ty, span)?
        {
            (first, source, count) = (row, other, Some(rows));
        }
        self.fill_each(&count.ok_or_else(|| uncounted(size.span))?, &first, source.as_ref(), span)
    }

    /// The same place, which no later assignment moves.
    pub(super) fn pinned(&mut self, mut place: CPlace, span: Span) -> Result<CPlace> {
        for index in &mut place.indices {
            if !self.builder.is_index(index) {
                *index = self.snapshot(CValue::data(index.clone(), Some(Scalar::I32)), span)?.expr;
            }
        }
        Ok(place)
    }

    fn fill_each(
        &mut self,
        count: &[Expr],
        first: &CPlace,
        source: Option<&CPlace>,
        span: Span,
    ) -> Result<()> {
        self.each("at", count, span, &mut |reader, at| {
            let source = source.map(|it| moved(it.clone(), true, at.clone(), span)).transpose()?;
            reader.fill(moved(first.clone(), true, at, span)?, source, span)
        })
    }

    /// Copies all that is at `source`, or else sets all that is at `place` to zero.
    pub(super) fn fill(&mut self, place: CPlace, source: Option<CPlace>, span: Span) -> Result<()> {
        self.nested(span, |reader| match reader.type_at(&place) {
            CType::Array(_, Length::Known(length)) => {
                reader.each("at", &factors_of(&length), span, &mut |reader, at| {
                    reader.fill(place.clone().at(at.clone()), source.clone().map(|it| it.at(at)), span)
                })
            }
            CType::Struct(at) => reader.program.unit.structs[at].iter().try_for_each(|(name, _)| {
                let source = source.clone().map(|it| reader.field(it, name, span)).transpose()?;
                reader.field(place.clone(), name, span).and_then(|field| reader.fill(field, source, span))
            }),
            CType::Pointer(_) => {
                let target = source.map(|it| reader.pointee(Operand::Place(it), span)).transpose()?;
                reader.set_pointer(place.object, target, span)
            }
            _ => {
                let zero = || Ok(CValue::of_index(Expr::int(0), Scalar::I32));
                source
                    .map_or_else(zero, |it| reader.read(&it, span))
                    .and_then(|it| reader.write(&place, it, span))
            }
        })
    }

    /// Counts from 0 up to a product, with a loop for each factor.
    pub(super) fn each(
        &mut self,
        name: &str,
        factors: &[Expr],
        span: Span,
        body: Sweep<'_, 'u>,
    ) -> Result<()> {
        let (mut opened, mut number) = (Vec::<OpenLoop>::new(), None::<Expr>);
        for factor in factors {
            let mut open = self.builder.open_loop(name, &Expr::int(0), 1)?;
            let test = Expr::binary(BinaryOp::Lt, open.value.clone(), factor.clone());
            self.builder.limit_loop(&mut open, &test.at(span))?;
            let own = open.value.clone();
            number = Some(number.map_or(own.clone(), |outer| (outer * factor.clone() + own).simplified()));
            opened.push(open);
        }
        self.team.counters_of_each = opened.iter().map(OpenLoop::counter).collect();
        body(self, number.unwrap_or_else(|| Expr::int(0)).at(span))?;
        opened.into_iter().rev().try_for_each(|open| self.builder.close_loop(open, span).map(drop))
    }
}

/// The row that starts at an element of an array with several axes.
fn whole_row(element: &CPlace) -> Option<CPlace> {
    let (last, outer) = element.indices.split_last()?;
    (last.as_int() == Some(0) && !outer.is_empty())
        .then(|| CPlace { object: element.object, indices: outer.to_vec() })
}

pub fn factors_of(index: &Expr) -> Vec<Expr> {
    match index.kind() {
        ExprKind::Binary(BinaryOp::Mul, left, right) if index.to_aff().is_none() => {
            [factors_of(left), factors_of(right)].concat()
        }
        _ => vec![index.clone()],
    }
}

fn product(factors: Vec<Expr>) -> Expr {
    factors.into_iter().reduce(|a, b| a * b).map_or(Expr::int(1), |it| it.simplified())
}

/// What is left of some factors without others, with their constants joined into one.
fn divided(mut factors: Vec<Expr>, by: &[Expr]) -> Option<Vec<Expr>> {
    let mut divisor = 1i64;
    for factor in by {
        match (factors.iter().position(|it| it == factor), factor.as_int()) {
            (Some(at), _) => drop(factors.remove(at)),
            (None, constant) => divisor = divisor.checked_mul(constant.filter(|it| *it > 0)?)?,
        }
    }
    let constant = factors.iter().filter_map(Expr::as_int).try_fold(1i64, i64::checked_mul)?;
    factors.retain(|it| it.as_int().is_none());
    match factors.last_mut() {
        _ if constant == divisor => {}
        Some(last) => *last = (Expr::int(constant / divisor) * last.clone()).simplified(),
        None => factors.push(Expr::int(constant / divisor)),
    }
    (constant % divisor == 0).then_some(factors)
}

fn uncounted(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this is no whole number of elements that counters and sizes give")
        .hint("write it as `n * sizeof(float)`, or write the loop")
}
