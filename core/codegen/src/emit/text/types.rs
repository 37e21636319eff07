//! The spelling of types, and the definitions of those that a target lacks.

use ir::Target;
use ir::kernel::{Dtype, Scalar, Struct};

use super::Printer;
use super::library::{COMPLEX_H, short_name};
use crate::element::Element;
use crate::emit::fold::lanes_of;
use crate::emit::prepare::part_type;

#[derive(Clone)]
pub(super) struct Defined {
    dtype: Dtype,
    name: String,
    fields: Vec<String>,
    pub definition: String,
}

pub(super) fn unsigned(scalar: Scalar) -> Scalar {
    if scalar.bytes() == 8 { Scalar::U64 } else { Scalar::U32 }
}

impl Printer<'_> {
    /// The type that holds a value of this type on the target.
    pub(super) fn held_as(&mut self, scalar: Scalar) -> Scalar {
        let held = match scalar {
            _ if !self.is_wgsl() => scalar,
            _ if scalar.is_signed() => Scalar::I32,
            _ if scalar.is_unsigned() => Scalar::U32,
            Scalar::F64 => Scalar::F32,
            Scalar::C128 => Scalar::C64,
            _ => scalar,
        };
        if held != scalar {
            self.preamble.narrowed.insert(scalar.name());
        }
        if self.target == Target::OpenCl && scalar.real() == Scalar::F64 {
            self.preamble.directives.insert("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
        }
        held
    }

    pub(super) fn scalar_type(&mut self, scalar: Scalar) -> &'static str {
        let [c, opencl, cuda, wgsl] = match self.held_as(scalar) {
            Scalar::Bool => ["bool"; 4],
            Scalar::I8 => ["int8_t", "char", "signed char", ""],
            Scalar::I16 => ["int16_t", "short", "short", ""],
            Scalar::I32 => ["int", "int", "int", "i32"],
            Scalar::I64 => ["int64_t", "long", "long long", ""],
            Scalar::U8 => ["uint8_t", "uchar", "unsigned char", ""],
            Scalar::U16 => ["uint16_t", "ushort", "unsigned short", ""],
            Scalar::U32 => ["unsigned", "uint", "unsigned", "u32"],
            Scalar::U64 => ["uint64_t", "ulong", "unsigned long long", ""],
            Scalar::F32 => ["float", "float", "float", "f32"],
            Scalar::F64 => ["double", "double", "double", ""],
            Scalar::C64 => ["float complex", "float2", "float2", "vec2f"],
            Scalar::C128 => ["double complex", "double2", "double2", ""],
        };
        match self.target {
            Target::OpenCl => opencl,
            Target::Cuda => cuda,
            Target::Wgsl => wgsl,
            Target::C | Target::Wasm => {
                self.preamble.directives.extend(match c {
                    "bool" => Some("#include <stdbool.h>"),
                    _ if c.ends_with("_t") => Some("#include <stdint.h>"),
                    _ => scalar.is_complex().then_some(COMPLEX_H),
                });
                c
            }
        }
    }

    pub(super) fn value_type(&mut self, dtype: &Dtype) -> String {
        match dtype {
            Dtype::Scalar(scalar) => self.scalar_type(*scalar).into(),
            Dtype::Vector(scalar, lanes) => {
                let lane = self.stored_type(&Dtype::Scalar(*scalar));
                match self.target {
                    Target::Wgsl if *lanes > 4 => format!("array<{lane}, {lanes}>"),
                    Target::Wgsl => format!("vec{lanes}{}", &lane[..1]),
                    Target::OpenCl => format!("{lane}{lanes}"),
                    _ if self.is_cuda_vector(dtype) => format!("{}{lanes}", lane.replace("unsigned", "uint")),
                    _ => self.defined(dtype).name.clone(),
                }
            }
            Dtype::Struct(_) => self.defined(dtype).name.clone(),
        }
    }

    /// The type of a value that the host may see, where OpenCL and WGSL allow no bool.
    pub(super) fn stored_type(&mut self, dtype: &Dtype) -> String {
        match self.target {
            Target::OpenCl if *dtype == Dtype::BOOL => "uchar".into(),
            Target::Wgsl if *dtype == Dtype::BOOL => "u32".into(),
            _ => self.value_type(dtype),
        }
    }

    /// Whether CUDA has this vector type, with the alignment that the host expects.
    pub(super) fn is_cuda_vector(&self, dtype: &Dtype) -> bool {
        use Scalar::*;
        self.target == Target::Cuda
            && matches!(dtype, Dtype::Vector(F32 | I32 | U32, 2 | 4) | Dtype::Vector(F64, 2))
    }

    pub(super) fn complex_constructor(&mut self, scalar: Scalar) -> String {
        let name = self.scalar_type(scalar);
        match self.target {
            Target::OpenCl => format!("({name})"),
            Target::Cuda => format!("make_{name}"),
            _ => name.into(),
        }
    }

    /// What follows a struct or a vector to select one of its parts.
    pub(super) fn selector(&mut self, dtype: &Dtype, at: usize) -> String {
        match dtype {
            Dtype::Struct(_) => format!(".{}", self.defined(dtype).fields[at]),
            Dtype::Vector(_, 5..) if self.is_wgsl() => format!("[{at}]"),
            Dtype::Vector(_, lanes) => format!(".{}", lane_name(*lanes, at)),
            Dtype::Scalar(_) => String::new(),
        }
    }

    /// The size and the alignment of a type as the host lays it out.
    pub(super) fn layout(&self, dtype: &Dtype) -> (usize, usize) {
        let element = Element::new(dtype, self.target);
        (element.device_bytes, element.alignment)
    }

    /// A member of a WGSL struct, which must take the room that the host gives it.
    pub(super) fn wgsl_member(&mut self, name: &str, dtype: &Dtype) -> String {
        let attribute = match dtype {
            Dtype::Vector(_, 3) => "@size(16) ".into(),
            Dtype::Vector(_, 5..) => format!("@align({}) ", self.layout(dtype).1),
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
        let name = self.names.fresh(
            &format!("{}x{}", short_name(dtype.element().unwrap_or(Scalar::F32)), lanes_of(dtype)),
            true,
        );
        let lanes = lanes_of(dtype).next_power_of_two();
        let lane = self.stored_type(&part_type(dtype, 0));
        let fields: Vec<_> = (0..lanes).map(|at| lane_name(lanes as u8, at)).collect();
        let members = format!("{{ {lane} {}; }}", fields.join(", "));
        let definition = match self.target {
            Target::Cuda => format!("struct __align__({}) {name} {members};", dtype.bytes()),
            _ => format!("typedef struct {members} {name};"),
        };
        Defined { dtype: dtype.clone(), name, fields, definition }
    }

    fn define_struct(&mut self, dtype: &Dtype, record: &Struct) -> Defined {
        let name = self.names.fresh(&record.name, true);
        let mut namer = super::Namer::new(self.target);
        let fields: Vec<_> = record.fields.iter().map(|field| namer.fresh(&field.name, false)).collect();
        // C aligns complex numbers and vectors to their parts only, so it needs the padding spelt out.
        let padded = self.target == Target::C
            && record.fields.iter().any(|field| field.dtype.as_scalar().is_none_or(Scalar::is_complex));
        let (mut members, mut end) = (String::new(), 0_usize);
        let mut padding = |bytes| match bytes {
            1.. if padded => format!("  char {}[{bytes}];\n", namer.fresh("padding", false)),
            _ => String::new(),
        };
        for (field, name) in record.fields.iter().zip(&fields) {
            let (size, alignment) = self.layout(&field.dtype);
            members += &padding(end.next_multiple_of(alignment) - end);
            end = end.next_multiple_of(alignment) + size;
            members += &match self.target {
                Target::Wgsl => format!("  {}\n", self.wgsl_member(name, &field.dtype)),
                _ => format!("  {} {name};\n", self.stored_type(&field.dtype)),
            };
        }
        members += &padding(self.layout(dtype).0 - end);
        let definition = match self.target {
            Target::Wgsl => format!("struct {name} {{\n{members}}}"),
            _ => format!("typedef struct {{\n{members}}} {name};"),
        };
        Defined { dtype: dtype.clone(), name, fields, definition }
    }
}

fn lane_name(lanes: u8, at: usize) -> String {
    if lanes <= 4 { ["x", "y", "z", "w"][at % 4].into() } else { format!("s{at:x}") }
}
