//! The numbers and characters that C writes out.

use ir::kernel::Scalar;

/// An integer has the first type that its suffix allows and that holds it. A character is an `int`.
pub fn integer(text: &str) -> Option<(i128, Scalar)> {
    if let Some(inside) = text.strip_prefix('\'') {
        return Some(((character(inside.strip_suffix('\'')?)? as i8).into(), Scalar::I32));
    }
    let lower = text.to_ascii_lowercase();
    let digits = lower.trim_end_matches(['u', 'l']);
    let (radix, figures) = match digits.split_at_checked(2) {
        Some(("0x", figures)) => (16, figures),
        Some(("0b", figures)) => (2, figures),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    let value = u64::from_str_radix(figures, radix).ok()?.into();
    let fits = |dtype: &Scalar| {
        let has_sign =
            if lower.contains('u') { dtype.is_unsigned() } else { dtype.is_signed() || radix != 10 };
        has_sign && (!lower.contains('l') || dtype.bytes() == 8) && dtype.holds(value)
    };
    Some((value, [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64].into_iter().find(fits)?))
}

fn character(text: &str) -> Option<u8> {
    match *text.as_bytes() {
        [plain] => Some(plain),
        [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok(),
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&text[1..], 8).ok(),
        [b'\\', plain @ (b'\\' | b'\'' | b'"' | b'?')] => Some(plain),
        [b'\\', letter] => Some(7 + b"abtnvfr".iter().position(|it| *it == letter)? as u8),
        _ => None,
    }
}

/// Its value, and whether it is a `float`.
pub fn real(text: &str) -> Option<(f64, bool)> {
    let lower = text.to_ascii_lowercase();
    let (digits, is_single) = lower.strip_suffix('f').map_or((&*lower, false), |digits| (digits, true));
    let value = match digits.strip_prefix("0x") {
        Some(figures) => hexadecimal(figures)?,
        None if !digits.contains(['.', 'e']) => return None,
        None if is_single => digits.parse::<f32>().ok()?.into(),
        None => digits.parse().ok()?,
    };
    // The shortest decimal that names a float is rounded to it again in the script.
    let value: f64 = if is_single { (value as f32).to_string().parse().ok()? } else { value };
    value.is_finite().then_some((value, is_single))
}

/// Takes `1.8p-3`, unless it has more bits than a `double`.
fn hexadecimal(text: &str) -> Option<f64> {
    let (figures, exponent) = text.split_once('p')?;
    let (whole, fraction) = figures.split_once('.').unwrap_or((figures, ""));
    let bits = u64::from_str_radix(&[whole, fraction].concat(), 16).ok().filter(|bits| *bits < 1 << 53)?;
    Some(libm::ldexp(bits as f64, i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32))
}
