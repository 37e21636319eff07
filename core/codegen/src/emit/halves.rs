//! 16-bit floats. C, OpenCL and CUDA hold their bits, and WGSL holds their values in an `f32`.

use ir::kernel::{Dialect, Dtype, Scalar};
use ir::typed::{Place, Term, TermKind};

use super::Emitter;
use super::spelt::Spelt;
use crate::program::Sharing;

impl Emitter<'_> {
    pub(super) fn half_bits(value: f64, half: Scalar) -> Option<Spelt> {
        let precision = half.precision().filter(|_| half.is_half())?;
        Some(Spelt::atom(format!("{:#06x} /* {} */", precision.encode(value), precision.text(value))))
    }

    /// A conversion from or to one.
    #[inline(never)]
    pub(super) fn half_conversion(&mut self, operand: &Term, from: Scalar, to: Scalar) -> Spelt {
        let mut text = self.term(operand);
        if from.is_half() && self.dialect == Dialect::Wgsl {
            return text;
        }
        if self.held_as(from) == Scalar::F64 {
            text = Spelt::atom(format!("{}({text})", self.function("round_to_odd", from)));
        }
        let from = if from.is_half() { from } else { Scalar::F32 };
        Spelt::atom(format!("{}({text})", self.function(&format!("{}_from", to.short_name()), from)))
    }

    /// CUDA keeps a vector of them two to a register.
    pub(super) fn half_vector_definition(name: &str, dtype: &Dtype) -> String {
        let (size, lanes) = (dtype.bytes(), dtype.lanes());
        format!(
            "union __align__({size}) {name} {{ unsigned pairs[{}]; unsigned short lanes[{lanes}]; }};",
            lanes / 2
        )
    }

    #[inline(never)]
    pub(super) fn half_vector(&mut self, lanes: &[Term], dtype: &Dtype, half: Scalar) -> Spelt {
        let unrounded = |lane: &Term| match lane.kind() {
            TermKind::Cast(operand) if operand.dtype == Dtype::F32 => Some(operand.clone()),
            _ => None,
        };
        let mut pairs = Vec::new();
        for at in (0..dtype.lanes()).step_by(2) {
            let (low, high) = (&lanes[at % lanes.len()], &lanes[(at + 1) % lanes.len()]);
            pairs.push(match (unrounded(low), unrounded(high)) {
                (Some(low), Some(high)) => {
                    self.call(&format!("{}x2_from", half.short_name()), Scalar::F32, &[&low, &high]).text
                }
                _ => self.call("pair", half, &[low, high]).text,
            });
        }
        Spelt::atom(format!("{}{{{{{}}}}}", self.value_type(dtype), pairs.join(", ")))
    }

    /// Whether a place is in an array of WGSL's `f16`.
    pub(super) fn is_f16(&self, place: &Place) -> bool {
        self.program.declares_f16(self.allocation(place))
    }

    /// A value as such an array takes it. It is rounded already, since WGSL does not say which way `f16` rounds.
    pub(super) fn as_f16(&mut self, value: &Term) -> String {
        match value.kind() {
            TermKind::Load(place)
                if self.is_f16(place) && self.allocation(place).sharing == Sharing::Plain =>
            {
                self.place(place)
            }
            _ => format!("f16({})", self.term(value)),
        }
    }
}
