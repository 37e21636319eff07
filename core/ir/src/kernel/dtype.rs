//! Element types, named as numpy names them.

use std::fmt;
use std::sync::Arc;

use base::Name;

use super::Scalar;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Dtype {
    Scalar(Scalar),
    /// An OpenCL vector of 2, 3, 4, 8 or 16 lanes. Three lanes take the room of four.
    Vector(Scalar, u8),
    Struct(Arc<Struct>),
}

/// A record with numpy's layout. Devices use their own natural layout, to which the runners convert.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: Name,
    pub fields: Vec<Field>,
    pub bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Name,
    pub dtype: Dtype,
    pub offset: usize,
}

impl Dtype {
    pub const BOOL: Dtype = Dtype::Scalar(Scalar::Bool);
    pub const I32: Dtype = Dtype::Scalar(Scalar::I32);
    pub const F32: Dtype = Dtype::Scalar(Scalar::F32);

    pub fn as_scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// The type of a scalar, or of a vector's lanes.
    pub fn element(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Some(*scalar),
            Self::Struct(_) => None,
        }
    }

    /// The lanes of a vector. Any other type counts as one.
    pub fn lanes(&self) -> usize {
        match self {
            Self::Vector(_, lanes) => usize::from(*lanes),
            Self::Scalar(_) | Self::Struct(_) => 1,
        }
    }

    /// The type of a struct's field or of a vector's lane.
    pub fn member_type(&self, at: usize) -> Dtype {
        match self {
            Self::Struct(record) => record.fields[at].dtype.clone(),
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Self::Scalar(*scalar),
        }
    }

    /// The size of one element in a numpy array.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Vector(scalar, lanes) => scalar.bytes() * usize::from(*lanes).next_power_of_two(),
            Self::Struct(record) => record.bytes,
        }
    }
}

impl From<Scalar> for Dtype {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::Vector(scalar, lanes) => write!(f, "{}x{lanes}", scalar.name()),
            Self::Struct(record) => f.write_str(&record.name),
        }
    }
}
