//! Scripts that try the arithmetic of a back end. The native tests and the browser's both take them from here.
//!
//! Row `r` of each output is the statement that has `r` as its first index. A script has at most eight arrays,
//! as WebGPU promises no more.

/// The numpy names of a float, a complex, a signed and an unsigned type.
pub type Types = [&'static str; 4];

pub const NARROW: Types = ["float32", "complex64", "int32", "uint32"];
pub const WIDE: Types = ["float64", "complex128", "int64", "uint64"];

/// Functions, and arguments that cover their domains. `s` and `t` are within 1 of zero and `p` is positive; the
/// powers of two scale them exactly, so that the bounds are those of the functions alone.
const SWEEPS: &[(&str, &[&str])] = &[
    ("sin cos tan sinpi cospi tanpi", &["ldexp(s[i], i % 24 - 14)"]),
    ("exp exp2 expm1 sinh cosh tanh", &["ldexp(s[i], i % 20 - 13)"]),
    ("exp10 erf erfc", &["ldexp(s[i], i % 12 - 8)"]),
    ("sqrt rsqrt log log2 log10 log1p", &["ldexp(p[i], i % 200 - 100)", "2*p[i]"]),
    ("cbrt atan atanpi asinh logb ilogb sign abs isnan isinf isfinite", &["ldexp(s[i], i % 120 - 60)"]),
    ("asin acos asinpi acospi atanh log1p", &["s[i]", "ldexp(s[i], -(i % 30))"]),
    ("acosh", &["1 + ldexp(abs(s[i]), i % 40 - 10)"]),
    ("tgamma lgamma", &["ldexp(p[i], i % 12 - 6)", "-8*p[i]"]),
    ("floor ceil trunc round rint", &["ldexp(s[i], i % 30)", "0.5*(i - 100)"]),
    ("atan2 atan2pi hypot copysign minimum maximum", &["ldexp(s[i], i % 21 - 10), t[i]"]),
    ("fmod", &["ldexp(s[i], i % 30), p[i]"]),
    ("pow", &["8*p[i], 8*s[i]", "4*s[i], i % 9 - 3"]),
    ("fma", &["s[i], t[i], p[i]"]),
    ("clamp", &["s[i], -p[i], p[i]"]),
];

/// Every function of real numbers, and every function of complex ones.
pub fn sweeps([float, complex, ..]: Types) -> [String; 2] {
    let calls = |(functions, arguments): &(&'static str, &'static [&'static str])| {
        let arguments = *arguments;
        functions
            .split(' ')
            .flat_map(move |function| arguments.iter().map(move |argument| format!("{function}({argument})")))
    };
    let mut real: Vec<String> = SWEEPS.iter().flat_map(calls).collect();
    real.extend(["fraction", "exponent", "part", "whole"].map(String::from));
    let splits =
        "<> fraction, <> exponent = frexp(ldexp(s[i], i % 99 - 50))\n<> part, <> whole = modf(64*s[i])\n";
    let functions = "sqrt exp log sin cos tan sinh cosh tanh abs real imag conj"
        .split(' ')
        .map(|function| format!("{function}(4*z[i])"));
    let others = ["z[i]/w[i]", "z[i]**w[i]", "z[i]**(i % 7 - 2)", "z[i]*w[i]"].map(String::from);
    [
        script(&(splits.to_owned() + &rows("out", real)), &format!("'s,t,p,out': np.{float}"), 256),
        script(&rows("out", functions.chain(others)), &format!("'z,w,out': np.{complex}"), 256),
    ]
}

/// Random expressions of each type, which mix the others in.
pub fn random_expressions([float, complex, signed, unsigned]: Types, seed: u64) -> String {
    let mut writer = Writer { state: seed };
    let outputs = [("of", 'F'), ("oz", 'Z'), ("ok", 'K'), ("ou", 'U')];
    let body = outputs.map(|(name, kind)| rows(name, (0..8).map(|_| writer.expression(kind, 3)))).concat();
    let types =
        format!("'x,of': np.{float}, 'z,oz': np.{complex}, 'k,ok': np.{signed}, 'u,ou': np.{unsigned}");
    script(&format!("<> uses_all = x[i] + z[i] + int32(k[i]) + int32(u[i])\n{body}"), &types, 48)
}

fn rows(output: &str, values: impl IntoIterator<Item = String>) -> String {
    values.into_iter().enumerate().map(|(row, value)| format!("{output}[{row}, i] = {value}\n")).collect()
}

fn script(body: &str, types: &str, size: usize) -> String {
    format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < {size}}}', '''\nfor i\n{body}end\n''')\n\
         knl = lp.add_dtypes(knl, {{{types}}})\n\
         knl = lp.split_iname(knl, 'i', 16, outer_tag='g.0', inner_tag='l.0')\n"
    )
}

struct Writer {
    state: u64,
}

impl Writer {
    /// In a pattern, F, Z, K, U and B stand for a float, a complex number, a signed and an unsigned integer, and a condition.
    fn expression(&mut self, kind: char, depth: usize) -> String {
        let patterns = match (kind, depth) {
            ('F', 0) => "(x[i] - 0.625); x[i]; 0.1*x[i]; 2.5; -0.75",
            ('Z', 0) => "z[i]; z[i]; 2j; (x[i] - 0.5j)",
            ('K', 0) => "(k[i] - 5); k[i]; (i - 20); 3; -2; 0",
            ('U', 0) => "u[i]; u[i]*2654435761; (u[i] - 4)",
            (_, 0) => "k[i] > 4; x[i]; k[i] - 5; u[i] < i - 20",
            ('F', _) => {
                "F + F; F - F; F*F; F/(1 + F**2); -F; F*int16(K); abs(F); minimum(F, F); F if B else F; sin(F); floor(F); F % 0.75; real(Z); abs(Z); \
                 float16(F); bfloat16(F); float16(F)/bfloat16(K); float16(F) if B else bfloat16(U)"
            }
            ('Z', _) => "Z + Z; Z - F; Z*Z; F*Z; Z/(z[i] + 3); -Z; conj(Z); Z**2; Z if B else F",
            ('K', _) => {
                "K + K; K - K; int8(K)*int8(K); K//K; K % K; K >> (i % 7); K & K; K | K; K ^ K; ~K; -K; abs(K); \
                 maximum(K, K); K if B else K; uint8(K); int32(not B); int32(clamp(F, -99, 99))"
            }
            ('U', _) => {
                "U + U; U - U; U*U; U//U; U % U; U << K; U >> K; U ^ U; ~U; -U; U**3; minimum(U, U); U if B else U; U + 7"
            }
            _ => "F < F; K <= K; U > U; K < U; K == K; Z != Z; B and B; B or B; not B",
        };
        // Knuth's linear congruential generator, of which only the high bits are used.
        self.state =
            self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let patterns: Vec<&str> = patterns.split("; ").collect();
        let pattern = patterns[(self.state >> 33) as usize % patterns.len()];
        let part = |letter: char| {
            if letter.is_ascii_uppercase() { self.expression(letter, depth - 1) } else { letter.to_string() }
        };
        format!("({})", pattern.chars().map(part).collect::<String>())
    }
}
