//! The counter-based random number generators Philox and Threefry (Salmon et al., 2011), as built-in callees.

use base::{Diagnostic, Name, Result, Span};

use crate::build::{Source, build};
use crate::kernel::{Dtype, Kernel, Scalar};
use crate::typed::generators::parts;

/// The kernel behind `numbers, next = name(counter, key)`. All its parts point at `span`.
pub(super) fn generator(name: &Name, span: Span) -> Result<Kernel> {
    let Some((family, "4x32", scalar)) = parts(name) else {
        return Err(Diagnostic::error(span, format!("loopscope lacks loopy's generator `{name}`"))
            .hint("use `philox4x32` or `threefry4x32`, with `_f32` or `_f64` for numbers from 0 to 1"));
    };
    let (rounds, key_lanes, mix) = if family == "philox" { (10, 2, philox()) } else { (5, 4, threefry()) };
    // The factors are 2^-32 and 2^-64. A float64 takes its high bits from one draw and its low bits from the next.
    let (draws, store) = match scalar {
        Scalar::U32 => (1, "numbers = make_uint4(x0, x1, x2, x3)"),
        Scalar::F32 => (1, "numbers = make_float4(x0, x1, x2, x3) * 2.3283064365386963e-10"),
        _ => (
            2,
            "numbers = numbers + make_double4(x0, x1, x2, x3) * (5.421010862427522e-20 if draw == 1 else 2.3283064365386963e-10)",
        ),
    };
    let lanes = |count: usize, line: &str| -> String {
        (0..count).map(|lane| line.replace('@', &lane.to_string()) + "\n").collect()
    };
    let text = format!(
        "{}{}for draw\n{}{}{mix}{store}\n{INCREMENT}end\nsuccessor = make_uint4(c0, c1, c2, c3)",
        lanes(4, "<uint32> c@ = counter.s@"),
        if draws == 2 { "numbers = 0\n" } else { "" },
        lanes(4, "<uint32> x@ = c@"),
        lanes(key_lanes, "<uint32> k@ = key.s@"),
    );
    let domain = format!("{{[draw, turn]: 0 <= draw < {draws} and 0 <= turn < {rounds}}}");
    let source = Source { in_sequence: true, ..Source::generated(&domain, &text, span)? };
    let mut kernel = build(*name, source, span, &mut Vec::new())?;
    let types = [
        ("counter", Scalar::U32, 4),
        ("key", Scalar::U32, key_lanes as u8),
        ("numbers", scalar, 4),
        ("successor", Scalar::U32, 4),
    ];
    for (parameter, scalar, lanes) in types {
        if let Some(variable) = kernel.variable_mut(&parameter.into()) {
            variable.dtype = Some(Dtype::Vector(scalar, lanes));
        }
    }
    Ok(kernel)
}

/// Adds one to the counter, whose first word is the lowest. As in loopy, no carry reaches the fourth.
const INCREMENT: &str = "c0 = c0 + 1
c1 = c1 + uint32(c0 == 0)
c2 = c2 + uint32((c0 | c1) == 0)
";

fn philox() -> String {
    // WebGPU has no 64-bit product, so its high word is put together from halves.
    let high_word = |x: &str, factor: u32| {
        let (high, low) = (factor >> 16, factor & 0xFFFF);
        format!(
            "<uint32> mid_{x} = ({x} >> 16)*{low} + (({x} & 65535)*{low} >> 16)
            <uint32> high_{x} = ({x} >> 16)*{high} + (mid_{x} >> 16) + (({x} & 65535)*{high} + (mid_{x} & 65535) >> 16)\n"
        )
    };
    let ([first, second], [step0, step1]) = ([0xD251_1F53, 0xCD9E_8D57], [0x9E37_79B9_u32, 0xBB67_AE85]);
    format!(
        "for turn\n{}{}x0, x1, x2, x3 = make_tuple(high_x2 ^ x1 ^ k0, x2*{second}, high_x0 ^ x3 ^ k1, x0*{first})
        k0 = k0 + {step0}\nk1 = k1 + {step1}\nend\n",
        high_word("x0", first),
        high_word("x2", second)
    )
}

/// A turn is four rounds, and then a key is added.
fn threefry() -> String {
    // Each round mixes two pairs of words, and rotates by one amount in even turns and another in odd ones.
    const MIXES: [(u8, u8, u8, u8); 8] = [
        (0, 1, 10, 6),
        (2, 3, 26, 20),
        (0, 3, 11, 17),
        (2, 1, 21, 11),
        (0, 1, 13, 25),
        (2, 3, 27, 10),
        (0, 3, 23, 18),
        (2, 1, 5, 20),
    ];
    let add_key = "x0, x1, x2, x3 = make_tuple(x0 + k0, x1 + k1, x2 + k2, x3 + k3)\n";
    let mut text = format!("<uint32> k4 = k0 ^ k1 ^ k2 ^ k3 ^ {}\n{add_key}for turn\n", 0x1BD1_1BDA);
    for (a, b, even, odd) in MIXES {
        let [even, odd] = [even, odd].map(|by| format!("x{b} << {by} | x{b} >> {}", 32 - by));
        text += &format!("x{a} = x{a} + x{b}\nx{b} = ({even} if turn % 2 == 0 else {odd}) ^ x{a}\n");
    }
    text + "k0, k1, k2, k3, k4 = make_tuple(k1, k2, k3, k4, k0)\n"
        + add_key
        + "x3 = x3 + uint32(turn + 1)\nend\n"
}
