//! The layout and the names of an array's axes.

use base::{Diagnostic, Result, Span};

use super::find_array;
use crate::build::parse_dim_tags;
use crate::kernel::{Expr, Kernel, Layout, Variable};
use crate::notation::Text;
use crate::step::{Argument, Call, Datum, DatumKind, Declared, Dict, Function, Names, Order, Transform};

parameters! {
    pub struct TagArrayAxes {
        kernel: Kernel,
        ary_names: Names,
        dim_tags: DimTags,
    }
}

impl Declared for TagArrayAxes {
    const NAME: &str = "lp.tag_array_axes";
    const HELP: &str = "Sets how arrays lie in memory, with one tag for each axis. `c` and `f` pack the \
        axes in row-major or column-major order, and `N0`, `N1`, … in any order, `N0` fastest. `stride:n + \
        1` gives a stride in elements. `vec` makes the axis the lanes of a vector type, and `sep` gives \
        each index a buffer of its own. An axis that has a name may be tagged by it, as in `channel:vec` or a dict. \
        A tag that ends in `?` is left out if there are more tags than axes.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[p, d]: 0 <= p < n and 0 <= d < 3}", "x[p, d] = x[p, d] + v[p, d]")
knl = lp.tag_array_axes(knl, "x, v", "f,f")
"#;
}

pub(super) const TAG_DATA_AXES: Function = Function {
    name: "lp.tag_data_axes",
    help: "The older name of `tag_array_axes`.",
    example: r#"knl = lp.make_kernel("{[p, d]: 0 <= p < n and 0 <= d < 3}", "x[p, d] = 2*v[p, d]")
knl = lp.tag_data_axes(knl, "v", "N0,N1")
"#,
    ..Function::step::<TagArrayAxes>()
};

impl Transform for TagArrayAxes {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let span = self.dim_tags.span;
        for named in &self.ary_names.items {
            let at = find_array(&kernel, named)?;
            let array = &mut kernel.variables[at];
            let layouts =
                parse_dim_tags(&in_axis_order(array, &self.dim_tags.for_rank(array.axes.len()), span))?;
            check_count(array, layouts.len(), "tag", span)?;
            for (number, (axis, layout)) in array.axes.iter_mut().zip(layouts).enumerate() {
                let length = axis.length.as_ref().and_then(|length| length.eval(&|_| None));
                let needs = match (&layout, length) {
                    (Layout::Vec, Some(2 | 3 | 4 | 8 | 16)) | (Layout::Sep, Some(_)) => None,
                    (Layout::Vec, _) => Some("`vec` needs a length of 2, 3, 4, 8 or 16"),
                    (Layout::Sep, _) => Some("`sep` needs a constant length"),
                    _ => None,
                };
                if let Some(needs) = needs {
                    let length = axis.length.as_ref().map_or("unknown".to_owned(), Expr::to_string);
                    return Err(Diagnostic::error(
                    span,
                    format!("{needs}, but that of axis {number} of `{}` is {length}", named.name),
                )
                .hint(
                    "`split_array_axis` makes an axis of a given length, and `fix_parameters` fixes a size",
                ));
                }
                axis.layout = layout;
            }
            check_strides(&kernel, at)?;
        }
        Ok(kernel)
    }
}

/// A tag for each axis. What one means can depend on the names of the array's axes, so they stay as they are spelt.
#[derive(Clone, Debug)]
pub struct DimTags {
    pub tags: Vec<Text>,
    pub span: Span,
}

impl DimTags {
    pub fn packed(order: Order, rank: usize) -> Self {
        Self { tags: vec![if order == Order::F { "f" } else { "c" }.into(); rank], span: Span::NONE }
    }

    /// Without as many of the tags that end in `?` as are too many, from the left.
    pub(in crate::step) fn for_rank(&self, rank: usize) -> Vec<Text> {
        let mut spare = self.tags.len().saturating_sub(rank);
        let kept = |tag: &Text| match tag.as_str().strip_suffix('?') {
            Some(_) if spare > 0 => {
                spare -= 1;
                None
            }
            bare => Some(tag.part(bare.unwrap_or(tag.as_str()))),
        };
        self.tags.iter().filter_map(kept).collect()
    }
}

impl Argument for DimTags {
    const MAY_BE_AUTO: bool = true;

    fn read(datum: &Datum) -> Result<Self> {
        if matches!(datum.kind, DatumKind::Dict(_)) {
            let named = |(axis, tag): &(Text, Text)| {
                Text::synthetic(&format!("{}:{}", axis.as_str(), tag.as_str()), tag.span())
            };
            return Ok(Self { tags: Dict::read(datum)?.0.iter().map(named).collect(), span: datum.span });
        }
        let tags = Vec::<Text>::read(datum)?.iter().flat_map(|text| text.fields(',')).collect();
        Ok(Self { tags, span: datum.span })
    }

    fn write(&self) -> Datum {
        Datum::joined(self.tags.iter().map(Text::as_str))
    }
}

/// Tags that name their axes go to those, and the rest in turn to the others, which are `c` by default.
fn in_axis_order(array: &Variable, tags: &[Text], span: Span) -> Vec<Text> {
    let named = |tag: &Text| {
        let (name, _) = tag.as_str().split_once(':')?;
        let axis = array.axes.iter().position(|axis| axis.name.as_deref() == Some(name.trim()))?;
        Some((axis, tag.slice(name.len() + 1..tag.as_str().len()).trim()))
    };
    if !tags.iter().any(|tag| named(tag).is_some()) {
        return tags.to_vec();
    }
    let mut others = tags.iter().filter(|tag| named(tag).is_none()).cloned();
    let own = |axis: usize| tags.iter().filter_map(named).find(|(at, _)| *at == axis).map(|(_, tag)| tag);
    let all = (0..array.axes.len())
        .map(|axis| own(axis).or_else(|| others.next()).unwrap_or(Text::synthetic("c", span)));
    all.collect::<Vec<_>>().into_iter().chain(others).collect()
}

fn check_strides(kernel: &Kernel, at: usize) -> Result<()> {
    let sizes =
        || kernel.variables.iter().filter(|variable| variable.is_value()).map(|variable| &variable.name);
    for axis in &kernel.variables[at].axes {
        if let Layout::Stride(stride) = &axis.layout
            && let Some(name) =
                kernel.free_names(stride).iter().find(|name| !sizes().any(|size| size == *name))
        {
            return Err(Diagnostic::unknown(stride.span, "value argument", name, sizes()));
        }
    }
    Ok(())
}

parameters! {
    pub struct SetArrayAxisNames {
        kernel: Kernel,
        ary_names: Names,
        dim_names: Names,
    }
}

impl Declared for SetArrayAxisNames {
    const NAME: &str = "lp.set_array_axis_names";
    const HELP: &str =
        "Names the axes of arrays. The loops of a prefetch or a buffer take these names in place of numbers.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "b[i, j] = 2*a[i, j]")
knl = lp.set_array_axis_names(knl, "a, b", "row, column")
"#;
}

pub(super) const SET_ARRAY_DIM_NAMES: Function = Function {
    name: "lp.set_array_dim_names",
    help: "The older name of `set_array_axis_names`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]")
knl = lp.set_array_dim_names(knl, "a", "cell")
"#,
    ..Function::step::<SetArrayAxisNames>()
};

impl Transform for SetArrayAxisNames {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let names = self.dim_names.distinct()?;
        for named in &self.ary_names.items {
            let at = find_array(&kernel, named)?;
            let array = &mut kernel.variables[at];
            check_count(array, names.len(), "name", self.dim_names.span)?;
            array.axes.iter_mut().zip(names).for_each(|(axis, named)| axis.name = Some(named.name));
        }
        Ok(kernel)
    }
}

fn check_count(array: &Variable, count: usize, what: &str, span: Span) -> Result<()> {
    if count == array.axes.len() {
        return Ok(());
    }
    let message = format!(
        "`{}` needs one {what} for each axis, which makes {}, not {count}",
        array.name,
        array.axes.len()
    );
    Err(Diagnostic::error(span, message))
}
