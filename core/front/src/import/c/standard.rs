//! What the standard headers hold, on a machine where `int` has 32 bits and `long` has 64.

use ir::kernel::Scalar;

use super::tokens::Word;
use crate::import::words::is_listed;

/// These need no file. Nor does any under `sys/`, or one of intrinsics.
const HEADERS: &str = "alloca assert complex ctype errno fcntl fenv float getopt inttypes limits locale malloc math \
    memory omp openacc pthread sched setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib \
    stdnoreturn string strings tgmath threads time unistd wchar wctype";

/// Each header with its constants. No value names another.
const CONSTANTS: [(&str, &str); 8] = [
    ("stdbool", "true=1 false=0"),
    ("stddef", "NULL=((void*)0)"),
    ("stdio", "EOF=(-1) BUFSIZ=8192"),
    ("stdlib", "RAND_MAX=2147483647 EXIT_SUCCESS=0 EXIT_FAILURE=1"),
    (
        "limits",
        "CHAR_BIT=8 CHAR_MIN=(-128) CHAR_MAX=127 SCHAR_MIN=(-128) SCHAR_MAX=127 UCHAR_MAX=255 SHRT_MIN=(-32768) \
         SHRT_MAX=32767 USHRT_MAX=65535 INT_MIN=(-0x7fffffff-1) INT_MAX=0x7fffffff UINT_MAX=0xffffffff \
         LONG_MIN=(-0x7fffffffffffffff-1) LONG_MAX=0x7fffffffffffffff ULONG_MAX=0xffffffffffffffff \
         LLONG_MIN=(-0x7fffffffffffffff-1) LLONG_MAX=0x7fffffffffffffff ULLONG_MAX=0xffffffffffffffff",
    ),
    (
        "stdint",
        "INT8_MIN=(-128) INT8_MAX=127 UINT8_MAX=255 INT16_MIN=(-32768) INT16_MAX=32767 UINT16_MAX=65535 \
         INT32_MIN=(-0x7fffffff-1) INT32_MAX=0x7fffffff UINT32_MAX=0xffffffff INT64_MIN=(-0x7fffffffffffffff-1) \
         INT64_MAX=0x7fffffffffffffff UINT64_MAX=0xffffffffffffffff SIZE_MAX=0xffffffffffffffff \
         PTRDIFF_MIN=(-0x7fffffffffffffff-1) PTRDIFF_MAX=0x7fffffffffffffff \
         INTPTR_MAX=0x7fffffffffffffff UINTPTR_MAX=0xffffffffffffffff",
    ),
    (
        "float",
        "FLT_MAX=0x1.fffffep127f FLT_MIN=0x1p-126f FLT_TRUE_MIN=0x1p-149f FLT_EPSILON=0x1p-23f FLT_RADIX=2 \
         FLT_DIG=6 FLT_MANT_DIG=24 FLT_MIN_EXP=(-125) FLT_MAX_EXP=128 FLT_EVAL_METHOD=0 \
         DBL_MAX=0x1.fffffffffffffp1023 DBL_MIN=0x1p-1022 DBL_TRUE_MIN=0x1p-1074 DBL_EPSILON=0x1p-52 DBL_DIG=15 \
         DBL_MANT_DIG=53 DBL_MIN_EXP=(-1021) DBL_MAX_EXP=1024",
    ),
    (
        "math",
        "INFINITY=(1.0f/0.0f) HUGE_VALF=(1.0f/0.0f) HUGE_VAL=(1.0/0.0) NAN=(0.0f/0.0f) M_E=2.718281828459045 \
         M_LOG2E=1.4426950408889634 M_LOG10E=0.4342944819032518 M_LN2=0.6931471805599453 M_LN10=2.302585092994046 \
         M_PI=3.141592653589793 M_PI_2=1.5707963267948966 M_PI_4=0.7853981633974483 M_1_PI=0.3183098861837907 \
         M_2_PI=0.6366197723675814 M_2_SQRTPI=1.1283791670955126 M_SQRT2=1.4142135623730951 \
         M_SQRT1_2=0.7071067811865476",
    ),
];

/// Those that the script has under the same name.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 \
    fabs floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb pow rint round rsqrt sin sinh \
    sqrt tan tanh tgamma trunc";

/// What a function does that the source calls and does not define.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// It gives a number and touches nothing.
    Pure,
    /// It changes no result of a program that is right.
    None,
    Allocates,
    /// It sets or copies the elements of an array.
    Fills,
    Prints,
    ReadsClock,
    Unknown,
}

pub fn is_header(name: &str) -> bool {
    name.strip_suffix(".h")
        .is_some_and(|stem| is_listed(HEADERS, stem) || stem.starts_with("sys/") || stem.ends_with("intrin"))
}

/// The names and values of a header's constants, or of all.
pub fn constants(header: Option<&str>) -> impl Iterator<Item = (Word, Word)> {
    let stem = header.map(|header| match header.trim_end_matches(".h") {
        "tgmath" => "math",
        "inttypes" => "stdint",
        stem => stem,
    });
    let lists = CONSTANTS.into_iter().filter(move |(own, _)| stem.is_none_or(|stem| stem == *own));
    lists.flat_map(|(_, list)| list.split(' ').filter_map(|it| it.split_once('=')))
}

/// Whether it has the look of a standard header's constant.
pub fn is_like_a_constant(name: &str) -> bool {
    let is_limit = name
        .strip_suffix("_MAX")
        .or(name.strip_suffix("_MIN"))
        .is_some_and(|kind| ["INT", "LONG", "CHAR", "SIZE", "PATH"].iter().any(|word| kind.contains(word)));
    is_limit
        || ["FLT_", "DBL_", "LDBL_", "HUGE_", "FP_", "M_PI", "_POSIX_V", "__"]
            .iter()
            .any(|it| name.starts_with(it))
}

/// The type that a standard `typedef` names. The fast types are as in glibc.
pub fn named_type(name: &str) -> Option<Scalar> {
    Scalar::named(&match name.strip_suffix("_t") {
        Some("size" | "uintptr" | "uintmax" | "uint_fast16" | "uint_fast32") => "uint64".to_owned(),
        Some("ssize" | "ptrdiff" | "intptr" | "intmax" | "int_fast16" | "int_fast32") => "int64".to_owned(),
        Some("float") => "float32".to_owned(),
        Some("double") => "float64".to_owned(),
        Some(sized) if sized.contains("int") => sized.replace("_least", "").replace("_fast", ""),
        None if name == "bool" => name.to_owned(),
        _ => return None,
    })
}

/// The header that defines a [named type](named_type).
pub fn header_of_type(name: &str) -> Option<Word> {
    named_type(name).map(|_| match name {
        "bool" => "stdbool.h",
        "size_t" | "ptrdiff_t" => "stddef.h",
        "ssize_t" => "sys/types.h",
        "float_t" | "double_t" => "math.h",
        _ => "stdint.h",
    })
}

/// The script's name for a function of `math.h`, and the type that it takes. PolyBench's `SQRT_FUN` takes any.
pub fn math(name: &str) -> Option<(Word, Option<Scalar>)> {
    let generic = name.strip_suffix("_FUN").map(str::to_ascii_lowercase);
    let spellings = [
        (Some(name), Some(Scalar::F64)),
        (name.strip_suffix('f'), Some(Scalar::F32)),
        (generic.as_deref(), None),
    ];
    spellings.into_iter().find_map(|(spelt, dtype)| {
        let spelt = match spelt? {
            "nearbyint" | "lrint" | "llrint" => "rint",
            "lround" | "llround" => "round",
            "scalbn" => "ldexp",
            other => other,
        };
        Some((MATH.split(' ').find(|known| *known == spelt)?, dtype))
    })
}

pub fn effect(function: &str) -> Effect {
    let function = function.trim_start_matches("__builtin_");
    let lists = [
        ("min MIN max MAX abs labs llabs isnan isinf isfinite SCALAR_VAL", Effect::Pure),
        ("assert free _mm_free prefetch assume omp_set_num_threads omp_set_dynamic", Effect::None),
        ("malloc calloc alloca aligned_alloc memalign _mm_malloc", Effect::Allocates),
        ("memset memcpy", Effect::Fills),
        ("printf fprintf puts fputs putchar fflush", Effect::Prints),
        (
            "clock time gettimeofday clock_gettime timespec_get omp_get_wtime MPI_Wtime __rdtsc",
            Effect::ReadsClock,
        ),
    ];
    let listed = lists.into_iter().find(|(list, _)| is_listed(list, function));
    listed.map_or_else(|| if math(function).is_some() { Effect::Pure } else { Effect::Unknown }, |(_, it)| it)
}
