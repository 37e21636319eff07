//! Arrays as numpy holds them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::kernel::Dtype;

/// Elements in row-major order and little-endian, whatever layout the kernel gives them. A scalar has no axes.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

pub type Arrays = BTreeMap<String, Array>;

/// The first elements of an array, as text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub name: String,
    pub dtype: String,
    pub shape: Vec<usize>,
    pub values: Vec<String>,
}

impl Array {
    pub fn zeros(dtype: Dtype, shape: Vec<usize>) -> Self {
        let bytes = vec![0; dtype.bytes() * shape.iter().product::<usize>()];
        Self { dtype, shape, bytes }
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn preview(&self, name: &str, most: usize) -> Preview {
        let values = element_texts(&self.dtype, self.scalars(), most);
        Preview { name: name.to_owned(), dtype: self.dtype.to_string(), shape: self.shape.clone(), values }
    }

    /// An array from the parts of its elements, in order.
    pub fn from_scalars(dtype: Dtype, shape: Vec<usize>, mut scalars: impl Iterator<Item = u64>) -> Self {
        let (parts, size) = (dtype.parts(), dtype.bytes().max(1));
        let mut array = Self::zeros(dtype, shape);
        for element in array.bytes.chunks_exact_mut(size) {
            parts.iter().zip(&mut scalars).for_each(|(part, bits)| part.write(element, bits));
        }
        array
    }

    /// The parts of its elements, in order.
    pub fn scalars(&self) -> impl Iterator<Item = u64> {
        let (parts, size) = (self.dtype.parts(), self.dtype.bytes().max(1));
        let count = self.bytes.len() / size * parts.len();
        (0..count).map(move |at| parts[at % parts.len()].read(&self.bytes[at / parts.len() * size..]))
    }

    /// The value of an integer scalar.
    pub fn as_integer(&self) -> Option<i64> {
        let scalar = self.dtype.as_scalar().filter(|scalar| scalar.is_integer() && self.shape.is_empty())?;
        scalar.exact(self.scalars().next()? as i64).try_into().ok()
    }
}

/// The first elements as Python would show them.
pub fn element_texts(dtype: &Dtype, scalars: impl Iterator<Item = u64>, most: usize) -> Vec<String> {
    let parts = dtype.parts();
    let texts: Vec<String> = parts
        .iter()
        .cycle()
        .zip(scalars)
        .map(|(part, bits)| part.text(bits))
        .take(most.saturating_mul(parts.len()))
        .collect();
    let element = |texts: &[String]| match (dtype, texts) {
        (Dtype::Scalar(_), [re, im]) => format!("{re}{}{im}j", if im.starts_with('-') { "" } else { "+" }),
        (Dtype::Scalar(_), _) => texts.concat(),
        _ => format!("({})", texts.join(", ")),
    };
    texts.chunks(parts.len().max(1)).map(element).collect()
}

/// The indices of the element at a row-major position.
pub fn indices_at(shape: &[usize], mut position: usize) -> Vec<i64> {
    let mut indices = vec![0; shape.len()];
    for (index, &length) in indices.iter_mut().zip(shape).rev() {
        (*index, position) = ((position % length) as i64, position / length);
    }
    indices
}

/// An element as a script writes it: `a[1, 2]`.
pub fn element_name(array: &str, indices: &[i64]) -> String {
    if indices.is_empty() { array.to_owned() } else { format!("{array}{indices:?}") }
}
