//! Dim tags, which lay out an array axis by axis.

use base::{Diagnostic, Result};

use crate::kernel::Layout;
use crate::notation::{Text, parse_expr};

/// A layout for each tag in `texts`, each of which may hold several between commas: `c`, `f`, `N0`,
/// `c(pad=16)`, `stride:n + 1`, `stride:auto`, `vec` or `sep`.
pub fn parse_dim_tags(texts: &[Text]) -> Result<Vec<Layout>> {
    let tags: Vec<Text> = texts.iter().flat_map(|text| text.fields(',')).collect();
    // A stride that is left to the caller cannot be fitted around given ones, so then all axes are packed.
    let has_auto = tags.iter().any(|tag| tag.as_str().ends_with("auto"));
    let mut layouts = Vec::new();
    let mut levels = Vec::new();
    for (axis, tag) in tags.iter().enumerate() {
        let (layout, level) = match dim_tag(tag, axis as i64)? {
            (Layout::Stride(_), _) if has_auto => dim_tag(&Text::synthetic("c", tag.span()), axis as i64)?,
            read => read,
        };
        if layout == Layout::Vec && layouts.contains(&layout) {
            return Err(Diagnostic::error(tag.span(), "only one axis can be tagged `vec`"));
        }
        if level.is_some() && levels.contains(&level) {
            return Err(Diagnostic::error(tag.span(), "two axes have this nesting level"));
        }
        layouts.push(layout);
        levels.push(level);
    }
    for (layout, own) in layouts.iter_mut().zip(&levels) {
        if let Layout::Nested { level, .. } = layout {
            *level = levels.iter().filter(|other| other.is_some() && *other < own).count() as u32;
        }
    }
    Ok(layouts)
}

/// The layout, and for a packed axis a key that is lowest for the fastest. Numbered levels are the fastest.
fn dim_tag(tag: &Text, axis: i64) -> Result<(Layout, Option<(bool, i64)>)> {
    let text = tag.as_str();
    if let Some((_, stride)) = text.split_once("stride:").filter(|(_, stride)| stride.trim() != "auto") {
        return Ok((Layout::Stride(parse_expr(&tag.slice(text.len() - stride.len()..text.len()))?), None));
    }
    let bad = || {
        Diagnostic::error(tag.span(), format!("`{text}` is not a dim tag")).hint(
            "choose from `c`, `f`, `N0`, `N1`, …, `c(pad=16)`, `stride:n`, `stride:auto`, `vec` and `sep`",
        )
    };
    let (order, pad_to) = match text.strip_suffix(')').and_then(|rest| rest.split_once("(pad=")) {
        Some((order, pad)) => (order.trim(), pad.trim().parse().ok().filter(|&pad| pad > 0).ok_or_else(bad)?),
        None => (text, 1),
    };
    let level = match order {
        "vec" => return Ok((Layout::Vec, None)),
        "sep" => return Ok((Layout::Sep, None)),
        "c" | "C" | "stride:auto" => (true, -axis - 1),
        "f" | "F" => (true, axis),
        _ => {
            let number = order.split_once(':').map_or(order, |(number, _)| number).strip_prefix('N');
            (false, number.and_then(|digits| digits.parse::<u8>().ok()).ok_or_else(bad)?.into())
        }
    };
    Ok((Layout::Nested { level: 0, pad_to }, Some(level)))
}
