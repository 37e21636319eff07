//! `assume`.

use base::sets::Basic;
use base::{Diagnostic, Result};
use ir::kernel::Kernel;
use ir::notation::parse_condition;

use crate::script::{Body, Call, Function, Value};

pub const ASSUME: Function = Function {
    name: "lp.assume",
    parameters: "kernel, assumptions",
    help: "Promises something about the sizes, so that guards and remainder loops can go. Verdicts hold only for \
           sizes that keep the promise.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]")
knl = lp.assume(knl, "n >= 4 and n mod 4 = 0")
knl = lp.split_iname(knl, "i", 4)"#,
    body: Body::Step(assume),
};

fn assume(call: &mut Call) -> Result<Kernel> {
    let (mut kernel, value) = (call.kernel()?, call.get("assumptions")?);
    let more = read(&value)?;
    let sizes: Vec<_> =
        kernel.variables.iter().filter(|variable| variable.is_value()).map(|size| size.name).collect();
    let fixed = kernel.assumptions.vars();
    if let Some(name) = more.vars().iter().find(|name| !sizes.contains(name) && !fixed.contains(name)) {
        return Err(Diagnostic::unknown(value.span, "value argument", name, &sizes));
    }
    for variable in kernel.variables.iter_mut().filter(|variable| more.mentions(&variable.name)) {
        variable.dtype.get_or_insert(ir::kernel::Dtype::I32);
    }
    if kernel.assumptions.and(&more).is_empty()? {
        return Err(Diagnostic::error(
            value.span,
            format!("this contradicts what is assumed already: {}", kernel.assumptions),
        ));
    }
    kernel.assumptions = kernel.assumptions.and(&more);
    Ok(kernel)
}

pub(super) fn read(value: &Value) -> Result<Basic> {
    let mut set = parse_condition(&value.text()?)?;
    if set.is_empty()? {
        return Err(Diagnostic::error(value.span, "no sizes satisfy these assumptions"));
    }
    if set.pieces().len() > 1 {
        set = set.gist(&Basic::default())?;
    }
    match set.pieces() {
        [only] => Ok(only.clone()),
        _ => Err(Diagnostic::error(value.span, "assumptions cannot have alternatives")
            .hint("join conditions with `and` only, and use no `or` or `!=`")),
    }
}
