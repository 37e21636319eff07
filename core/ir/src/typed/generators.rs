//! The names of loopy's random number generators.

use crate::kernel::Scalar;

/// Whether loopy has a generator of this name, such as `philox4x32_f32`.
pub fn is_generator(name: &str) -> bool {
    parts(name).is_some()
}

/// The family, the size of the counter, and the type of the results.
pub fn parts(name: &str) -> Option<(&str, &str, Scalar)> {
    let (stem, scalar) = match name.split_once('_') {
        None => (name, Scalar::U32),
        Some((stem, "f32")) => (stem, Scalar::F32),
        Some((stem, "f64")) => (stem, Scalar::F64),
        Some(_) => return None,
    };
    let (family, size) = stem.split_at_checked(stem.len().checked_sub(4)?)?;
    (matches!(family, "philox" | "threefry") && matches!(size, "2x32" | "2x64" | "4x32" | "4x64"))
        .then_some((family, size, scalar))
}
