//! Loads, and the places that loads and stores name.

use ir::kernel::{Dialect, Dtype, Scalar, Space};
use ir::typed::{Index, Place, Term};

use super::Emitter;
use super::spelt::{Spelt, Tightness};
use crate::program::{Allocation, Sharing};
use crate::terms::fold::{cast, int_of};

impl Emitter<'_> {
    pub(super) fn allocation(&self, place: &Place) -> &Allocation {
        &self.allocations[&place.variable].0
    }

    pub(super) fn load(&mut self, place: &Place, dtype: &Dtype) -> Spelt {
        let text = self.place(place);
        if self.is_unaligned(place, dtype) {
            if self.is_extended(dtype) {
                return Spelt::new(self.as_vector(place, &text, dtype), Tightness::Unary);
            }
            return Spelt::atom(format!("vload{}(0, &{text})", dtype.lanes()));
        }
        let text = match self.allocation(place).sharing {
            Sharing::Message => self.message(place, None),
            Sharing::Uniform => format!("workgroupUniformLoad(&{text})"),
            Sharing::Atomic if self.is_atomic(place) => self.atomic_load(&text, dtype),
            Sharing::Atomic | Sharing::Awaited | Sharing::Plain => text,
        };
        if self.is_f16(place) {
            return Spelt::atom(format!("f32({text})"));
        }
        self.as_value(text, dtype, self.is_stored(place))
    }

    /// Whether an access takes a vector from an array of scalars.
    pub(super) fn is_unaligned(&self, place: &Place, dtype: &Dtype) -> bool {
        dtype.lanes() > 1 && self.allocation(place).dtype.as_scalar().is_some()
    }

    /// The vector that starts at a place, which `text` spells, in C.
    pub(super) fn as_vector(&mut self, place: &Place, text: &str, dtype: &Dtype) -> String {
        format!("*({})&{text}", self.pointer_to(&self.allocation(place).clone(), dtype))
    }

    /// WGSL stores a bool as a number, and converts neither way by itself.
    pub(super) fn as_value(&self, text: String, dtype: &Dtype, stored: bool) -> Spelt {
        let is_number = stored && self.dialect == Dialect::Wgsl && *dtype == Dtype::BOOL;
        Spelt::atom(if is_number { format!("bool({text})") } else { text })
    }

    /// A value as it is kept in a buffer, a struct or a vector.
    pub(super) fn stored(&mut self, value: &Term) -> String {
        if self.dialect == Dialect::Wgsl && value.dtype == Dtype::BOOL {
            return self.term(&cast(value.clone(), Scalar::U32)).text;
        }
        self.term(value).text
    }

    /// Whether a place has its type's stored form.
    pub(super) fn is_stored(&self, place: &Place) -> bool {
        let array = self.allocation(place);
        array.space != Space::Private || array.dtype.as_scalar().is_none()
    }

    pub(super) fn place(&mut self, place: &Place) -> String {
        let (array, name) = self.allocations[&place.variable].clone();
        let mut element = |index| match array.length {
            None if array.space != Space::Global => name.to_string(),
            _ if self.is_in_rows(&array) => [&name, "(", &self.index(index).text, ")"].concat(),
            _ => [&name, "[", &self.index(index).text, "]"].concat(),
        };
        let (mut text, mut dtype) = match &place.index {
            Index::Axes(_) => (name.to_string(), array.dtype.clone()),
            Index::Flat(index) => (element(index), array.dtype.clone()),
            Index::Lane { vector, lane } => {
                let vector = element(vector);
                (self.lane(vector, lane, &array), array.dtype.member_type(0))
            }
        };
        for at in &place.path {
            text += &self.selector(&dtype, *at);
            dtype = dtype.member_type(*at);
        }
        text
    }

    /// One lane of an element of an array of vectors.
    fn lane(&mut self, vector: String, lane: &Term, array: &Allocation) -> String {
        match int_of(lane) {
            Some(at) => vector + &self.selector(&array.dtype, at as usize),
            None if self.dialect == Dialect::Wgsl => format!("{vector}[{}]", self.index(lane)),
            None => format!(
                "(({})&{vector})[{}]",
                self.pointer_to(array, &array.dtype.member_type(0)),
                self.index(lane)
            ),
        }
    }
}
