//! Recipes for the steps on a whole kernel: its types and sizes, its callees, and its baseline.

use base::Name;

use super::{Cook, Recipe, bare};

pub const RECIPES: &[Recipe] = &[
    Recipe("lp.add_dtypes", 3, give_type),
    Recipe("lp.add_and_infer_dtypes", 2, give_type),
    Recipe("lp.infer_unknown_types", 2, bare),
    Recipe("lp.assume", 3, assume),
    Recipe("lp.fix_parameters", 6, fix),
    Recipe("lp.set_options", 1, |_| Some("knl, write_code=True".into())),
    Recipe("lp.infer_arg_descr", 1, bare),
    Recipe("lp.linearize", 1, bare),
    Recipe("lp.get_one_linearized_kernel", 1, entry_point),
    Recipe("lp.get_one_scheduled_kernel", 1, entry_point),
    Recipe("lp.inline_callable_kernel", 30, |cook| Some(format!("knl, '{}'", callee(cook)?))),
    Recipe("lp.register_callable", 1, register),
    Recipe("lp.rename_callable", 2, rename_callable),
    Recipe("lp.pack_and_unpack_args_for_call", 16, |cook| Some(format!("knl, '{}'", callee(cook)?))),
    Recipe("lp.fuse_kernels", 2, fuse),
    Recipe("lp.to_batched", 2, batch),
    Recipe("ls.chain_launches", 3, chain),
    Recipe("ls.define", 4, bare),
    Recipe("ls.same_as", 4, |_| Some("knl, first".into())),
];

fn give_type(cook: &mut Cook) -> Option<String> {
    let open = cook.among(cook.kernel.variables.iter().filter(|variable| variable.dtype.is_none()))?;
    Some(format!("knl, {{'{}': np.{}}}", open.name, cook.one_of(&["float32", "float64", "int32"])))
}

fn assume(cook: &mut Cook) -> Option<String> {
    let size = cook.among(cook.arguments().filter(|it| cook.kernel.assumptions.vars().contains(&it.name)))?;
    Some(format!("knl, '{} {}'", size.name, cook.one_of(&[">= 2", "<= 4", "mod 2 = 0", "mod 4 = 0"])))
}

fn fix(cook: &mut Cook) -> Option<String> {
    let scalar = cook.among(cook.arguments().filter(|variable| variable.is_value()))?;
    Some(format!("knl, {}={}", scalar.name, cook.random.between(1, 6)))
}

fn entry_point(cook: &mut Cook) -> Option<String> {
    cook.consumer = Some("knl.with_kernel(found)".into());
    Some("knl.default_entrypoint, knl.callables_table".into())
}

fn callee(cook: &mut Cook) -> Option<Name> {
    cook.among(&cook.kernel.callees).map(|callee| callee.name)
}

fn register(cook: &mut Cook) -> Option<String> {
    cook.preparation += "spare = lp.make_function('{[w]: 0 <= w < 2}', 'y[w] = 2*x[w]', name='spare')\n";
    Some("knl, 'twice', lp.CallableKernel(spare['spare'])".into())
}

fn rename_callable(cook: &mut Cook) -> Option<String> {
    let old = callee(cook).unwrap_or(cook.kernel.name);
    Some(format!("knl, '{old}', '{old}_renamed'"))
}

/// The second kernel reads a vector of the first, before or after that is written.
fn fuse(cook: &mut Cook) -> Option<String> {
    let vector = cook.among(cook.arguments().filter(|variable| variable.axes.len() == 1))?;
    let (name, length) = (vector.name, vector.axes[0].length.as_ref()?);
    let [iname, copy] = ["w", "copied"].map(|stem| cook.kernel.fresh_name(stem));
    cook.preparation += &format!(
        "second = lp.make_kernel('{{[{iname}]: 0 <= {iname} < {length}}}', '{copy}[{iname}] = 2*{name}[{iname}]', \
         [lp.GlobalArg('{name}', shape='{length}'), ...], name='second')\n"
    );
    Some(format!("[knl, second]{}", cook.maybe(2, "data_flow", &[&format!("[('{name}', 0, 1)]")])))
}

/// Fuses two more launches into the kernel. The second's turns may well come before those that it reads from.
fn chain(cook: &mut Cook) -> Option<String> {
    let vector = cook.among(cook.arguments().filter(|variable| variable.axes.len() == 1))?;
    let (name, length) = (vector.name, vector.axes[0].length.as_ref()?);
    let [early, late, sent, got, fence] =
        ["w", "z", "sent", "got", "fence"].map(|stem| cook.kernel.fresh_name(stem));
    let read = cook.one_of(&["@", "@ + 1", "@ // 2"]).replace('@', &late);
    cook.preparation += &format!(
        "second = lp.make_kernel(['{{[{early}]: 0 <= {early} < {length}}}', '{{[{late}]: 0 <= {late} < {length} - 1}}'], \
         ['... gbarrier {{id={fence}}}', '<float32> {sent}[{early}] = {name}[{early}]', '... gbarrier', \
         '{got}[{late}] = {sent}[{read}]'], [lp.GlobalArg('{name}', shape='{length}'), ...], seq_dependencies=True)\n"
    );
    cook.prepare("fuse_kernels([knl, second])");
    cook.prepare(&format!("add_dependency(knl, 'id:{fence}', 'id:s*')"));
    cook.prepare(&format!("tag_inames(knl, '{early}:g.0, {late}:g.0')"));
    let turn = cook.one_of(&["", " + 1", "*2", "*2 + 3"]);
    Some(format!("knl, {{'{early}': '{early}', '{late}': '{late}{turn}'}}"))
}

fn batch(cook: &mut Cook) -> Option<String> {
    let arrays = cook.arguments().filter(|variable| !variable.is_value());
    let varying: Vec<&str> = arrays.filter(|_| !cook.random.one_in(4)).map(|it| it.name.as_str()).collect();
    let count = cook.one_of(&["2", "'batches'"]);
    Some(format!("knl, {count}, {varying:?}{}", cook.maybe(3, "sequential", &["True"])))
}
