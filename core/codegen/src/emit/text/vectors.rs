//! Vectors: whole where the target has the operation, and otherwise lane by lane.

use ir::Target;
use ir::kernel::{BinaryOp, Dtype, Scalar, UnaryOp};
use ir::typed::{Math, Place, Term, TermKind};

use super::Printer;
use super::library::math_name;
use super::terms::{Level, Text};
use crate::emit::fold::lanes_of;
use crate::emit::unaligned;

impl Printer<'_> {
    pub(super) fn vector(&mut self, lanes: &[Term], dtype: &Dtype) -> Text {
        let count = lanes_of(dtype);
        if let (Target::OpenCl, Some(first)) = (self.target, unaligned::load(lanes))
            && self.is_run_of_scalars(first)
        {
            return Text::atom(format!("vload{count}(0, &{})", self.place(first)));
        }
        let mut parts: Vec<_> = lanes.iter().map(|lane| self.stored(lane)).collect();
        if !self.has_vectors(dtype, 16) {
            parts = parts.iter().cycle().take(count).cloned().collect();
            parts.extend((count == 3).then(|| "0".into()));
        }
        let (name, parts) = (self.value_type(dtype), parts.join(", "));
        match self.target {
            Target::Wgsl => Text::atom(format!("{name}({parts})")),
            Target::OpenCl => Text::new(format!("({name})({parts})"), Level::Unary),
            Target::Cuda if self.is_cuda_vector(dtype) => Text::atom(format!("make_{name}({parts})")),
            Target::Cuda => Text::atom(format!("{name}{{{parts}}}")),
            _ => Text::atom(format!("({name}){{{parts}}}")),
        }
    }

    /// Whether OpenCL's `vload` and `vstore` can reach a place.
    pub(super) fn is_run_of_scalars(&self, first: &Place) -> bool {
        self.memories[&first.variable].0.dtype.as_scalar().is_some_and(|scalar| scalar != Scalar::Bool)
    }

    /// Whether the target has arithmetic on this vector type, and it has at most so many lanes.
    pub(super) fn has_vectors(&self, dtype: &Dtype, most: usize) -> bool {
        match self.target {
            Target::OpenCl => lanes_of(dtype) <= most,
            Target::Wgsl => lanes_of(dtype) <= 4,
            _ => false,
        }
    }

    /// Whether the target can work on a whole vector here. Otherwise each lane is spelt out.
    pub(super) fn is_native_vector(&self, term: &Term) -> bool {
        use BinaryOp::*;
        let Some(scalar) = term.dtype.element() else { return false };
        let is_wide = |term: &Term| term.dtype.element().is_some_and(|lane| lane.bytes() >= 4);
        match term.kind() {
            TermKind::Var(_) | TermKind::Load(_) | TermKind::Field(..) | TermKind::Vector(_) => true,
            TermKind::If { .. } => true,
            _ if !self.has_vectors(&term.dtype, 16) || !is_wide(term) => false,
            // Constant lanes are worked out here, lest a compiler find that one has no finite value.
            _ if !term.any(&|part| matches!(part.kind(), TermKind::Var(_) | TermKind::Load(_))) => false,
            TermKind::Unary(op, _) => *op != UnaryOp::Neg || !scalar.is_unsigned(),
            TermKind::Binary(op, ..) => matches!(op, Add | Sub | Mul | Div | BitAnd | BitOr | BitXor),
            TermKind::Cast(operand) => is_wide(operand) && lanes_of(&operand.dtype) > 1,
            TermKind::Math(Math::Quotient | Math::Remainder, _) => false,
            TermKind::Math(Math::Asinpi | Math::Acospi | Math::Atanpi | Math::Atan2pi, _) => false,
            TermKind::Math(function, args) => {
                args.iter().all(|arg| arg.dtype == term.dtype)
                    && (*function != Math::Abs || scalar.is_float())
                    && !self.has_helper(&math_name(*function), scalar)
            }
            _ => false,
        }
    }
}
