//! The first values of variables: lists in braces, with designators and with inner braces left out.

use base::{Diagnostic, Result, Span};
use ir::kernel::{Expr, ExprKind, Scalar};

use super::CReader;
use super::places::CPlace;
use crate::import::c::literal;
use crate::import::c::syntax::{CType, Declared, Kind, Length, Node};
use crate::import::words::refuse;

/// A constant array with more elements than this is a table, and is not assigned one by one.
const MAX_ASSIGNED: usize = 16;

/// Each value of a list with its place, and whether those are all the places.
#[derive(Default)]
struct Layout<'n> {
    values: Vec<(CPlace, &'n Node)>,
    has_gaps: bool,
}

impl CReader<'_> {
    pub(super) fn initialise(&mut self, object: usize, declared: &Declared, value: &Node) -> Result<()> {
        let (place, span) = (CPlace::whole(object), declared.span.join(value.span));
        if !matches!(value.kind, Kind::List) {
            return self.assign(&place, value, span);
        }
        let mut layout = Layout::default();
        let count = self.lay_out_list(&place, value, &mut layout)?;
        if let CType::Array(_, length @ Length::Open) = &mut self.objects[object].ty {
            *length = Length::Known(Expr::int(count));
        }
        if let Some((dtype, table)) = table(declared, &layout) {
            self.objects[object].symbol =
                Some(self.builder.declare_table(declared.name, dtype, table, declared.span));
            return Ok(());
        }
        self.set_list(&place, layout, span)
    }

    /// Takes the list of a compound literal.
    pub(super) fn assign_list(&mut self, place: &CPlace, list: &Node) -> Result<()> {
        let mut layout = Layout::default();
        self.lay_out_list(place, list, &mut layout)?;
        self.set_list(place, layout, list.span)
    }

    fn set_list(&mut self, place: &CPlace, layout: Layout, span: Span) -> Result<()> {
        if layout.has_gaps {
            self.fill(place.clone(), None, span)?;
        }
        layout.values.iter().try_for_each(|(place, value)| self.assign(place, value, value.span))
    }

    /// Gives the number of members that the list reaches.
    fn lay_out_list<'n>(&mut self, place: &CPlace, list: &'n Node, layout: &mut Layout<'n>) -> Result<i64> {
        let mut items = &list.parts[..];
        let count = self.lay_out(place, &mut items, true, layout, list.span)?;
        items.first().map_or(Ok(count), |_| Err(misfit(list.span)))
    }

    /// Takes as many items as the members of `place` need. Only its own braces may designate them.
    fn lay_out<'n>(
        &mut self,
        place: &CPlace,
        items: &mut &'n [Node],
        is_braced: bool,
        layout: &mut Layout<'n>,
        span: Span,
    ) -> Result<i64> {
        let ty = self.type_at(place);
        let fields = if let CType::Struct(at) = ty { &self.program.unit.structs[at][..] } else { &[] };
        let length = match &ty {
            CType::Array(_, Length::Open) if is_braced && place.indices.is_empty() => None,
            CType::Array(..) => {
                Some(ty.length().and_then(Expr::as_int).filter(|it| *it > 0).ok_or_else(|| misfit(span))?)
            }
            CType::Struct(_) => Some(fields.len().max(1) as i64),
            _ => Some(1),
        };
        let (mut at, mut end) = (0, 0);
        while let Some(mut item) = items.first() {
            if let Kind::Designated(name) = item.kind {
                if !is_braced {
                    break;
                }
                let index = item.parts.get(1).and_then(Node::constant).map(|(index, _)| index);
                let field = fields.iter().position(|(other, _)| *other == name).map(|it| it as i64);
                let designated = index.or(field).filter(|it| (0..length.unwrap_or(1 << 20)).contains(it));
                layout.has_gaps |= designated != Some(at);
                (at, item) =
                    (designated.filter(|it| *it >= end).ok_or_else(|| misfit(item.span))?, &item.parts[0]);
            } else if Some(at) == length {
                break;
            }
            let member = match (&ty, fields.get(at as usize)) {
                (CType::Array(..), _) => place.clone().at(Expr::int(at)),
                (_, Some((name, _))) => self.field(place.clone(), name, span)?,
                _ => place.clone(),
            };
            let is_whole = match self.type_at(&member) {
                CType::Struct(_) if !matches!(item.kind, Kind::List) => {
                    matches!(self.type_of(item)?, CType::Struct(_))
                }
                ty => !matches!(ty, CType::Array(..)),
            };
            match item.kind {
                Kind::Designated(_) => return refuse(item.span, "one designator to a value is understood"),
                Kind::List => drop(self.nested(span, |it| it.lay_out_list(&member, item, layout))?),
                _ if is_whole => layout.values.push((member, item)),
                _ if !std::ptr::eq(item, &items[0]) => return Err(misfit(item.span)),
                _ => {
                    self.nested(span, |it| it.lay_out(&member, items, false, layout, span))?;
                    (at, end) = (at + 1, at + 1);
                    continue;
                }
            }
            (*items, at, end) = (&items[1..], at + 1, at + 1);
        }
        layout.has_gaps |= length.is_some_and(|length| end < length);
        Ok(end)
    }
}

/// The literals of a long constant array that has one axis.
fn table(declared: &Declared, layout: &Layout) -> Option<(Scalar, Vec<Expr>)> {
    let (CType::Array(element, _), false) = (&declared.ty, layout.has_gaps) else { return None };
    let CType::Number(Some(dtype)) = **element else { return None };
    let literal = |(_, node): &(CPlace, &Node)| {
        let (sign, digits) =
            if let Kind::Prefix("-") = node.kind { (-1, &node.parts[0]) } else { (1, *node) };
        let Kind::Number(text, _) = digits.kind else { return None };
        if let Some((value, own)) = literal::integer(text).filter(|(_, own)| sign > 0 || own.is_signed()) {
            let is_exact = if dtype.is_float() { own == Scalar::I32 } else { dtype.holds(sign * value) };
            return is_exact.then(|| Expr::int(sign * value));
        }
        let (value, is_single) =
            literal::real(text).filter(|(_, is_single)| dtype == Scalar::F32 || !is_single)?;
        dtype.is_float().then(|| ExprKind::Real { value: sign as f64 * value, single: is_single }.into())
    };
    let literals = layout.values.iter().map(literal).collect::<Option<Vec<Expr>>>()?;
    (declared.is_const && literals.len() > MAX_ASSIGNED && dtype != Scalar::Bool).then_some((dtype, literals))
}

fn misfit(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this list does not fit its variable")
        .hint("give an array constant lengths, and its values in order")
}
