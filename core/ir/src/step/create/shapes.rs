//! The shapes and layouts that declarations give.

use base::{Diagnostic, Result};

use crate::build::declaration::{Arrangement, Declaration, Shape};
use crate::build::parse_dim_tags;
use crate::kernel::{BinaryOp, Expr, Layout, VariableKind};
use crate::notation::{Named, parse_exprs};
use crate::step::{Argument, Datum, DatumKind, DimTags, Names, Order, Spanned};

parameters! {
    /// The keywords that array arguments and temporaries share.
    pub struct ArrayLayout {
        dim_tags: Option<DimTags> = None,
        offset: Offset = Offset(None),
        dim_names: Option<Names> = None,
        strides: Option<Spanned<Lengths>> = None,
        order: Option<Order> = None,
    }
}

impl ArrayLayout {
    pub(super) fn declaration(&self, name: Named, kind: VariableKind, shape: &Shape) -> Result<Declaration> {
        let mut declaration = Declaration::new(name, kind);
        declaration.variable.offset = self.offset.0.clone();
        declaration.axis_names = self.dim_names.iter().flat_map(Names::iter).collect();
        Ok(Declaration { arrangement: self.arrangement(shape)?, ..declaration })
    }

    fn arrangement(&self, shape: &Shape) -> Result<Arrangement> {
        if let Some(tags) = &self.dim_tags {
            let rank = if let Shape::Given(lengths) = shape { lengths.len() } else { usize::MAX };
            return Ok(Arrangement::ByAxis(parse_dim_tags(&tags.for_rank(rank))?, tags.span));
        }
        if let Some(Spanned { value: Lengths(strides), span }) = &self.strides
            && let Some(layouts) = strides.iter().map(|stride| stride.clone().map(Layout::Stride)).collect()
        {
            return Ok(Arrangement::ByAxis(layouts, *span));
        }
        Ok(self
            .order
            .map_or(Arrangement::Default, |order| Arrangement::Packed { fortran: order == Order::F }))
    }
}

/// The elements before an array's first, unless there are none.
#[derive(Clone, Debug)]
pub struct Offset(pub Option<Expr>);

impl Argument for Offset {
    fn read(datum: &Datum) -> Result<Self> {
        // Arrays come and go in their logical shape, so an offset that is left to the caller is always zero.
        let offset = (!datum.is_auto()).then(|| Expr::read(datum)).transpose()?;
        Ok(Self(offset.filter(|offset| offset.as_int() != Some(0))))
    }

    fn write(&self) -> Datum {
        self.0.as_ref().map_or_else(|| 0.into(), Expr::write)
    }
}

impl Argument for Shape {
    const READS_NONE: bool = true;

    fn read(datum: &Datum) -> Result<Self> {
        if datum.is_none() {
            return Ok(Shape::Unknown);
        }
        if datum.is_auto() || datum.as_text().is_some_and(|text| text.as_str() == "auto") {
            return Ok(Shape::Inferred);
        }
        let Lengths(shape) = Lengths::read(datum)?;
        if shape.iter().flatten().any(|length| length.eval(&|_| None).is_some_and(|length| length < 0)) {
            return Err(Diagnostic::error(datum.span, "an axis cannot have a negative length"));
        }
        Ok(Shape::Given(shape))
    }

    fn write(&self) -> Datum {
        match self {
            Shape::Inferred => DatumKind::Auto.into(),
            Shape::Omitted => DatumKind::Omitted.into(),
            Shape::Unknown => DatumKind::None.into(),
            Shape::Given(lengths) => Lengths(lengths.clone()).write(),
        }
    }
}

/// A shape or the like: `(n, 3)`, `("n", None)`, `"n, 3"` or one length alone.
#[derive(Clone, Debug)]
pub struct Lengths(pub Vec<Option<Expr>>);

impl Argument for Lengths {
    const MAY_BE_AUTO: bool = true;

    fn read(datum: &Datum) -> Result<Self> {
        let mut lengths = Vec::new();
        for item in datum.one_or_many() {
            match &item.kind {
                DatumKind::None | DatumKind::Auto => lengths.push(None),
                DatumKind::Text(text) => lengths.extend(parse_exprs(text)?.into_iter().map(Some)),
                _ => lengths.push(Some(Expr::read(item)?)),
            }
        }
        let is_stated = |length: &Expr| length.as_var().is_none_or(|name| name != "None");
        let lengths = lengths.into_iter().map(|length| length.filter(is_stated).map(checked).transpose());
        lengths.collect::<Result<_>>().map(Self)
    }

    fn write(&self) -> Datum {
        Datum::tuple(self.0.iter().map(Argument::write))
    }
}

/// Passes a formula of integers and sizes.
fn checked(length: Expr) -> Result<Expr> {
    use crate::kernel::ExprKind::*;
    let is_foreign = |node: &Expr| match node.kind() {
        Binary(op, ..) => *op == BinaryOp::Div,
        Call { function, args, .. } => {
            args.len() != 2 || !["min", "max", "minimum", "maximum"].contains(&function.as_str())
        }
        kind => !matches!(kind, Int(_) | Var(_) | Unary(..) | If { .. }),
    };
    if length.any(&is_foreign) {
        return Err(Diagnostic::error(length.span, format!("`{length}` is not a whole number"))
            .hint("lengths and strides are made of integers, value arguments, `+`, `-`, `*`, `//` and `%`"));
    }
    Ok(length)
}
