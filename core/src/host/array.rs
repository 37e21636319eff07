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
        todo!()
    }
}
