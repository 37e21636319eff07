//! The spelling of types, and the definitions of those that a target lacks.

use ir::kernel::{Dialect, Dtype, NumberClass, Precision, Scalar, Struct};

use super::Emitter;
use super::names::Namer;
use crate::layout::Bulk;

#[derive(Clone)]
pub(super) struct Defined {
    dtype: Dtype,
    name: String,
    fields: Vec<String>,
    pub definition: String,
}

impl Emitter<'_> {
    /// The type that holds a value of this type on the target.
    pub(super) fn held_as(&mut self, scalar: Scalar) -> Scalar {
        let held = self.target.held_as(scalar);
        if held != scalar && !scalar.is_half() {
            self.preamble.narrowed.insert(scalar.name());
        }
        if self.dialect == Dialect::OpenCl {
            self.preamble.extensions.extend(scalar.precision().and_then(opencl_extension));
        }
        held
    }

    pub(super) fn scalar_type(&mut self, scalar: Scalar) -> &'static str {
        match scalar.class() {
            NumberClass::Truth => self.include("stdbool.h"),
            NumberClass::Signed | NumberClass::Unsigned if scalar.bytes() != 4 => self.include("stdint.h"),
            NumberClass::Float(_) if scalar.is_half() => self.include("stdint.h"),
            NumberClass::Complex(_) => self.include("complex.h"),
            NumberClass::Signed | NumberClass::Unsigned | NumberClass::Float(_) => {}
        }
        self.held_as(scalar).spelling(self.dialect).unwrap_or_default()
    }

    pub(super) fn value_type(&mut self, dtype: &Dtype) -> String {
        match dtype {
            Dtype::Scalar(scalar) => self.scalar_type(*scalar).into(),
            Dtype::Vector(scalar, lanes) => {
                let lane = self.stored_type(&Dtype::Scalar(*scalar));
                match self.dialect {
                    Dialect::Wgsl if *lanes > 4 => format!("array<{lane}, {lanes}>"),
                    Dialect::Wgsl => format!("vec{lanes}{}", &lane[..1]),
                    Dialect::OpenCl => format!("{lane}{lanes}"),
                    Dialect::Cuda if self.has_vector_type(dtype) && !scalar.is_half() => {
                        format!("{}{lanes}", lane.replace("unsigned", "uint"))
                    }
                    Dialect::C | Dialect::Cuda => self.defined(dtype).name.clone(),
                }
            }
            Dtype::Struct(_) => self.defined(dtype).name.clone(),
        }
    }

    /// The type of a value that the host may see.
    pub(super) fn stored_type(&mut self, dtype: &Dtype) -> String {
        if *dtype == Dtype::BOOL {
            return self.scalar_type(self.target.abilities().stored_bool).into();
        }
        self.value_type(dtype)
    }

    /// Whether loops are packed into this vector type. CUDA has no other with the alignment that the host expects.
    pub(super) fn has_vector_type(&self, dtype: &Dtype) -> bool {
        matches!(dtype, Dtype::Vector(scalar, lanes) if self.target.abilities().vectors_of(*scalar).contains(lanes))
    }

    pub(super) fn complex_constructor(&mut self, scalar: Scalar) -> String {
        let name = self.scalar_type(scalar);
        match self.dialect {
            Dialect::OpenCl => format!("({name})"),
            Dialect::Cuda => format!("make_{name}"),
            Dialect::C | Dialect::Wgsl => name.into(),
        }
    }

    /// What follows a struct or a vector to select one of its parts.
    pub(super) fn selector(&mut self, dtype: &Dtype, at: usize) -> String {
        match dtype {
            Dtype::Struct(_) => format!(".{}", self.defined(dtype).fields[at]),
            Dtype::Vector(scalar, _) if scalar.is_half() => format!(".lanes[{at}]"),
            Dtype::Vector(_, 5..) if self.dialect == Dialect::Wgsl => format!("[{at}]"),
            Dtype::Vector(..) if self.is_extended(dtype) => format!("[{at}]"),
            Dtype::Vector(_, lanes) => format!(".{}", lane_name(*lanes, at)),
            Dtype::Scalar(_) => String::new(),
        }
    }

    pub(super) fn footprint(&self, dtype: &Dtype) -> Bulk {
        Bulk::of(dtype, self.target)
    }

    /// A member of a WGSL struct, which must take the room that the host gives it.
    pub(super) fn wgsl_member(&mut self, name: &str, dtype: &Dtype) -> String {
        let attribute = match dtype {
            Dtype::Vector(_, 3) => "@size(16) ".into(),
            Dtype::Vector(_, 5..) => format!("@align({}) ", self.footprint(dtype).alignment),
            _ => String::new(),
        };
        format!("{attribute}{name}: {},", self.stored_type(dtype))
    }

    fn defined(&mut self, dtype: &Dtype) -> &Defined {
        let at =
            self.preamble.types.iter().position(|defined| defined.dtype == *dtype).unwrap_or_else(|| {
                let defined = match dtype {
                    Dtype::Struct(record) => self.define_struct(dtype, record),
                    _ => self.define_vector(dtype),
                };
                self.preamble.types.push(defined);
                self.preamble.types.len() - 1
            });
        &self.preamble.types[at]
    }

    fn define_vector(&mut self, dtype: &Dtype) -> Defined {
        let name = self
            .names
            .fresh(&format!("{}x{}", dtype.element().map_or("", Scalar::short_name), dtype.lanes()), true);
        let lanes = dtype.lanes().next_power_of_two();
        let lane = self.stored_type(&dtype.member_type(0));
        let fields: Vec<_> = (0..lanes).map(|at| lane_name(lanes as u8, at)).collect();
        let members = format!("{{ {lane} {}; }}", fields.join(", "));
        let definition = match self.dialect {
            _ if self.is_extended(dtype) => Self::extended_definition(&name, &lane, dtype),
            _ if dtype.element().is_some_and(Scalar::is_half) => Self::half_vector_definition(&name, dtype),
            Dialect::Cuda => format!("struct __align__({}) {name} {members};", dtype.bytes()),
            Dialect::C | Dialect::OpenCl | Dialect::Wgsl => format!("typedef struct {members} {name};"),
        };
        Defined { dtype: dtype.clone(), name, fields, definition }
    }

    fn define_struct(&mut self, dtype: &Dtype, record: &Struct) -> Defined {
        let name = self.names.fresh(&record.name, true);
        let mut namer = Namer::new(self.dialect);
        let fields: Vec<_> = record.fields.iter().map(|field| namer.fresh(&field.name, false)).collect();
        // C aligns complex numbers and vectors to their parts only, so it needs the padding spelt out.
        let padded = self.dialect == Dialect::C
            && record.fields.iter().any(|field| field.dtype.as_scalar().is_none_or(Scalar::is_complex));
        let (mut members, mut whole) = (String::new(), Bulk::EMPTY);
        let mut padding = |bytes| match bytes {
            1.. if padded => format!("  char {}[{bytes}];\n", namer.fresh("padding", false)),
            _ => String::new(),
        };
        for (field, name) in record.fields.iter().zip(&fields) {
            let end = whole.bytes;
            members += &padding(whole.append(self.footprint(&field.dtype)) - end);
            members += &match self.dialect {
                Dialect::Wgsl => format!("  {}\n", self.wgsl_member(name, &field.dtype)),
                Dialect::C | Dialect::OpenCl | Dialect::Cuda => {
                    format!("  {} {name};\n", self.stored_type(&field.dtype))
                }
            };
        }
        members += &padding(self.footprint(dtype).bytes - whole.bytes);
        let definition = match self.dialect {
            Dialect::Wgsl => format!("struct {name} {{\n{members}}}"),
            Dialect::C | Dialect::OpenCl | Dialect::Cuda => format!("typedef struct {{\n{members}}} {name};"),
        };
        Defined { dtype: dtype.clone(), name, fields, definition }
    }
}

fn opencl_extension(precision: Precision) -> Option<&'static str> {
    match precision {
        Precision::Half | Precision::Brain | Precision::Single => None,
        Precision::Double => Some("cl_khr_fp64"),
    }
}

fn lane_name(lanes: u8, at: usize) -> String {
    if lanes <= 4 { ["x", "y", "z", "w"][at % 4].into() } else { format!("s{at:x}") }
}
