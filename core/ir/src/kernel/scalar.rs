//! The scalar types. Each is one row of the table here, and all else about it follows from that row.

use super::Precision;

/// Declares [`Scalar`] and its rows from one list, so that the two cannot differ.
macro_rules! scalars {
    ($($variant:ident: $class:expr, $bytes:expr, $name:expr, $short:expr, $aliases:expr, $spellings:expr;)*) => {
        /// They are in the order of promotion: by class, and within one by size.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Scalar {
            $($variant),*
        }

        impl Scalar {
            pub const ALL: [Scalar; ROWS.len()] = [$(Scalar::$variant),*];
        }

        const ROWS: &[ScalarRow] = {
            use {NumberClass::*, Precision::*};
            &[$(ScalarRow {
                class: $class,
                bytes: $bytes,
                name: $name,
                short_name: $short,
                aliases: &$aliases,
                spellings: $spellings,
            }),*]
        };
    };
}

scalars! {
    Bool: Truth, 1, "bool", "bool", ["bool_"], ["bool", "bool", "bool", "bool"];
    I8: Signed, 1, "int8", "i8", ["byte"], ["int8_t", "char", "signed char", ""];
    I16: Signed, 2, "int16", "i16", ["short"], ["int16_t", "short", "short", ""];
    I32: Signed, 4, "int32", "i32", ["intc"], ["int", "int", "int", "i32"];
    I64: Signed, 8, "int64", "i64", ["int", "int_", "intp", "long", "longlong"], ["int64_t", "long", "long long", ""];
    U8: Unsigned, 1, "uint8", "u8", ["ubyte"], ["uint8_t", "uchar", "unsigned char", ""];
    U16: Unsigned, 2, "uint16", "u16", ["ushort"], ["uint16_t", "ushort", "unsigned short", ""];
    U32: Unsigned, 4, "uint32", "u32", ["uintc"], ["unsigned", "uint", "unsigned", "u32"];
    U64: Unsigned, 8, "uint64", "u64", ["uint", "uintp", "ulong", "ulonglong"],
        ["uint64_t", "ulong", "unsigned long long", ""];
    F16: Float(Half), 2, "float16", "f16", ["half"], ["uint16_t", "ushort", "unsigned short", ""];
    BF16: Float(Brain), 2, "bfloat16", "bf16", [], ["uint16_t", "ushort", "unsigned short", ""];
    F32: Float(Single), 4, "float32", "f32", ["single"], ["float", "float", "float", "f32"];
    F64: Float(Double), 8, "float64", "f64", ["float", "float_", "double"], ["double", "double", "double", ""];
    C64: Complex(Single), 8, "complex64", "c64", ["csingle"], ["float complex", "float2", "float2", "vec2f"];
    C128: Complex(Double), 16, "complex128", "c128", ["complex", "complex_", "cdouble"],
        ["double complex", "double2", "double2", ""];
}

struct ScalarRow {
    class: NumberClass,
    bytes: u8,
    /// numpy's name, and its others.
    name: &'static str,
    aliases: &'static [&'static str],
    /// What ends the names of the helpers and types that generated code defines for it.
    short_name: &'static str,
    /// In C, OpenCL, CUDA and WGSL. It is empty where a dialect lacks the type. A 16-bit float is held by its bits.
    spellings: [&'static str; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberClass {
    Truth,
    Signed,
    Unsigned,
    Float(Precision),
    Complex(Precision),
}

/// A language in which code is written as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    C,
    OpenCl,
    Cuda,
    Wgsl,
}

impl Scalar {
    #[inline]
    fn row(self) -> &'static ScalarRow {
        &ROWS[self as usize]
    }

    /// The type that [`Scalar::name`] calls so.
    pub fn named(name: &str) -> Option<Scalar> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    /// The type of a class and a size, if there is one.
    pub fn of(class: NumberClass, bytes: usize) -> Option<Scalar> {
        Self::ALL.into_iter().find(|scalar| scalar.class() == class && scalar.bytes() == bytes)
    }

    /// numpy's name for it.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub(super) fn aliases(self) -> &'static [&'static str] {
        self.row().aliases
    }

    pub fn short_name(self) -> &'static str {
        self.row().short_name
    }

    /// `None` if the dialect has no such type.
    pub fn spelling(self, dialect: Dialect) -> Option<&'static str> {
        let [c, opencl, cuda, wgsl] = self.row().spellings;
        let spelling = match dialect {
            Dialect::C => c,
            Dialect::OpenCl => opencl,
            Dialect::Cuda => cuda,
            Dialect::Wgsl => wgsl,
        };
        (!spelling.is_empty()).then_some(spelling)
    }

    #[inline]
    pub fn class(self) -> NumberClass {
        self.row().class
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.row().bytes.into()
    }

    #[inline]
    pub fn bits(self) -> u32 {
        8 * u32::from(self.row().bytes)
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self.class(), NumberClass::Signed)
    }

    #[inline]
    pub fn is_unsigned(self) -> bool {
        matches!(self.class(), NumberClass::Unsigned)
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self.class(), NumberClass::Float(_))
    }

    /// Whether it is a float of 16 bits. Those are only stored: all arithmetic on them is in float32.
    #[inline]
    pub fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    #[inline]
    pub fn is_complex(self) -> bool {
        matches!(self.class(), NumberClass::Complex(_))
    }

    /// That of a float, or of a complex number's parts.
    #[inline]
    pub fn precision(self) -> Option<Precision> {
        match self.class() {
            NumberClass::Float(precision) | NumberClass::Complex(precision) => Some(precision),
            NumberClass::Truth | NumberClass::Signed | NumberClass::Unsigned => None,
        }
    }

    /// The type of a complex number's parts; any other type is its own.
    #[inline]
    pub fn real(self) -> Scalar {
        self.precision().map_or(self, Precision::float)
    }

    /// The unsigned type of the same size.
    pub fn unsigned(self) -> Scalar {
        Self::of(NumberClass::Unsigned, self.bytes()).unwrap_or(Scalar::U64)
    }

    /// The integer as this type holds it in an `i64`: extended as its sign says, or by its bits if it fills all 64.
    #[inline]
    pub fn wrap(self, value: i64) -> i64 {
        let spare = 64_u32.saturating_sub(self.bits());
        match self.class() {
            NumberClass::Truth => i64::from(value != 0),
            NumberClass::Signed => value << spare >> spare,
            NumberClass::Unsigned => ((value as u64) << spare >> spare) as i64,
            NumberClass::Float(_) | NumberClass::Complex(_) => value,
        }
    }

    /// The number that an integer of this type stands for.
    #[inline]
    pub fn exact(self, held: i64) -> i128 {
        if self == Self::U64 { i128::from(held as u64) } else { i128::from(held) }
    }

    /// The least and the greatest value of an integer type or bool.
    pub fn range(self) -> (i128, i128) {
        let values = if self == Self::Bool { 2 } else { 1i128 << self.bits().min(64) };
        if self.is_signed() { (-values / 2, values / 2 - 1) } else { (0, values - 1) }
    }

    pub fn holds(self, value: i128) -> bool {
        let (least, greatest) = self.range();
        (least..=greatest).contains(&value)
    }

    /// The nearest number with this type's precision.
    #[inline]
    pub fn round(self, value: f64) -> f64 {
        self.precision().map_or(value, |precision| precision.decode(precision.encode(value)))
    }

    /// The nearest number with this type's precision, rounded once. A 16-bit float comes by way of float32.
    pub fn round_integer(self, value: i128) -> f64 {
        match self.precision() {
            Some(Precision::Half | Precision::Brain | Precision::Single) => {
                self.round(f64::from(value as f32))
            }
            Some(Precision::Double) | None => value as f64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_wrap_into_their_range() {
        for scalar in Scalar::ALL.into_iter().filter(|scalar| scalar.is_integer()) {
            let (least, greatest) = scalar.range();
            let wrapped = |value: i128| scalar.exact(scalar.wrap(value as i64));
            assert_eq!(
                [least, greatest, greatest + 1, least - 1].map(wrapped),
                [least, greatest, least, greatest]
            );
        }
    }

    #[test]
    fn every_name_and_code_finds_its_own_type() {
        for scalar in Scalar::ALL {
            assert_eq!(Scalar::from_code(&scalar.code()), Some(scalar));
            for name in scalar.aliases().iter().chain([&scalar.name()]) {
                assert_eq!(Scalar::from_numpy(name), Some(scalar));
            }
        }
    }
}
