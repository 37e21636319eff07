//! Recipes for the steps on layouts and arguments.

use ir::kernel::Variable;

use super::{Cook, Recipe, bare, quoted};

pub const RECIPES: &[Recipe] = &[
    Recipe("lp.tag_array_axes", 10, tag_axes),
    Recipe("lp.tag_data_axes", 1, tag_axes),
    Recipe("lp.set_array_axis_names", 1, name_axes),
    Recipe("lp.set_array_dim_names", 1, name_axes),
    Recipe("lp.split_array_axis", 6, split_axis),
    Recipe("lp.split_array_dim", 4, split_with_loops),
    Recipe("lp.split_arg_axis", 1, split_with_loops),
    Recipe("lp.add_padding", 4, pad),
    Recipe("lp.find_padding_multiple", 1, padding_multiple),
    Recipe("lp.concatenate_arrays", 8, concatenate),
    Recipe("lp.rename_argument", 4, rename),
    Recipe("lp.set_argument_order", 1, reorder),
    Recipe("lp.remove_unused_arguments", 1, bare),
    Recipe("lp.change_arg_to_image", 1, |cook| {
        Some(format!("knl, '{}'", cook.among(cook.arguments().filter(|it| !it.is_value()))?.name))
    }),
];

/// An array, and one of its axes.
fn any_axis<'a>(cook: &mut Cook<'a>) -> Option<(&'a Variable, usize)> {
    cook.among(cook.kernel.variables.iter().flat_map(|it| (0..it.axes.len()).map(move |axis| (it, axis))))
}

/// Some of the strides make elements overlap.
fn tag_axes(cook: &mut Cook) -> Option<String> {
    let (array, axis) = any_axis(cook)?;
    let (rank, length) = (array.axes.len(), array.axes.last()?.length.as_ref()?);
    let tags: Vec<String> = match cook.random.between(0, 7) {
        0 | 1 => vec!["f".into(); rank],
        2 => cook.shuffled((0..rank).map(|level| format!("N{level}")).collect()),
        3 | 4 if rank == 2 => {
            let stride = match cook.random.between(0, 5) {
                0 => cook.one_of(&["0", "1", "4"]).into(),
                _ => format!("{length}{}", cook.one_of(&[" + 1", " + 3", " - 1"])),
            };
            vec![format!("stride:{stride}"), "stride:1".into()]
        }
        3 if rank == 1 => vec![format!("stride:{}", cook.one_of(&["0", "2", "2", "3"]))],
        _ => {
            array.axes[axis].length.as_ref()?.as_int()?;
            let special = cook.one_of(&["sep", "vec"]);
            (0..rank).map(|at| if at == axis { special } else { "c" }.into()).collect()
        }
    };
    Some(format!("knl, '{}', {tags:?}", array.name))
}

fn name_axes(cook: &mut Cook) -> Option<String> {
    let (array, _) = any_axis(cook)?;
    let names: Vec<String> = (0..array.axes.len()).map(|axis| format!("along{axis}")).collect();
    Some(format!("knl, '{}', '{}'", array.name, names.join(", ")))
}

fn split_axis(cook: &mut Cook) -> Option<String> {
    let ((array, axis), count) = (any_axis(cook)?, cook.random.between(2, 4));
    Some(format!("knl, '{}', {axis}, {count}{}", array.name, cook.maybe(3, "order", &["'F'"])))
}

fn split_with_loops(cook: &mut Cook) -> Option<String> {
    let ((array, axis), count) = (any_axis(cook)?, cook.random.between(2, 4));
    let more = cook.maybe(4, "auto_split_inames", &["False", "True, split_kwargs={'inner_tag': 'unr'}"]);
    Some(format!("knl, [('{}', {axis}, '{}')], {count}{more}", array.name, cook.one_of(&["C", "F"])))
}

fn pad(cook: &mut Cook) -> Option<String> {
    let (array, axis) = any_axis(cook)?;
    Some(format!("knl, '{}', {axis}, {}", array.name, cook.one_of(&["2", "3", "8"])))
}

fn padding_multiple(cook: &mut Cook) -> Option<String> {
    let (array, axis) = any_axis(cook)?;
    cook.consumer = Some(format!("lp.split_array_axis(knl, '{}', {axis}, found)", array.name));
    Some(format!("knl, '{}', {axis}, 4", array.name))
}

/// Another variable of the same kind, type and rank.
fn fellow<'a>(cook: &mut Cook<'a>, own: &Variable) -> Option<&'a Variable> {
    let kind = |it: &Variable| (it.temporary().is_some(), it.is_value(), it.dtype.clone(), it.axes.len());
    cook.among(cook.kernel.variables.iter().filter(|it| it.name != own.name && kind(it) == kind(own)))
}

fn concatenate(cook: &mut Cook) -> Option<String> {
    let (array, axis) = any_axis(cook)?;
    let (other, both) = (fellow(cook, array)?, cook.kernel.fresh_name("both"));
    Some(format!("knl, ['{}', '{}'], '{both}', axis_nr={axis}", array.name, other.name))
}

fn rename(cook: &mut Cook) -> Option<String> {
    let old = cook.among(cook.arguments())?;
    Some(match cook.random.one_in(5) {
        true => format!("knl, '{}', '{}', existing_ok=True", old.name, fellow(cook, old)?.name),
        false => format!("knl, '{}', '{}'", old.name, cook.kernel.fresh_name("other")),
    })
}

fn reorder(cook: &mut Cook) -> Option<String> {
    let names = cook.shuffled(cook.arguments().map(|it| it.name).collect());
    Some(format!("knl, {}", quoted(&names)))
}
