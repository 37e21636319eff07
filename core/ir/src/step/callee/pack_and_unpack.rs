//! `pack_and_unpack_args_for_call`.

use base::sets::{Aff, Set};
use base::{Diagnostic, Name, Result};

use super::find_callee;
use crate::build::extent;
use crate::kernel::{
    Action, Expr, ExprKind, Iname, Kernel, Role, Statement, Tag, Temporary, Variable, VariableKind,
};
use crate::notation::Named;
use crate::rewrite::inline::binding::{Binding, bind};
use crate::rewrite::inline::passing::lend_type;
use crate::rewrite::inline::view::{Sweep, View};
use crate::rewrite::inline::{called, in_every_kernel};
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct PackAndUnpackArgsForCall {
        t_unit: Kernel,
        call_name: Named,
        args_to_pack: Option<Names> = None,
        _ args_to_unpack,
    }
}

impl Declared for PackAndUnpackArgsForCall {
    const NAME: &str = "lp.pack_and_unpack_args_for_call";
    const HELP: &str = "Copies the sub-arrays of each call into packed temporaries, and copies the results \
        back after it. `args_to_pack` limits this to some of the caller's arrays. What is packed and \
        written is always unpacked.";
    const EXAMPLE: &str = r#"twice = lp.make_function("{[j]: 0 <= j < 4}", "y[j] = 2*x[j]", name="twice")
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p, q < 4}", "[p]: b[p, i] = twice([q]: a[q, i])")
knl = lp.merge([knl, twice])
knl = lp.pack_and_unpack_args_for_call(knl, "twice")"#;
}

impl Transform for PackAndUnpackArgsForCall {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let callee = find_callee(&kernel, &self.call_name)?.clone();
        let chosen = self.args_to_pack.as_ref();
        for named in chosen
            .iter()
            .flat_map(|names| &names.items)
            .filter(|named| kernel.callees.iter().all(|it| it.variable(&named.name).is_none()))
        {
            kernel.find_variable(&named.name, named.span)?;
        }
        let is_chosen = |array: &Name| chosen.is_none_or(|names| names.contains(array));
        in_every_kernel(&mut kernel, &|caller| {
            let mut at = 0;
            while at < caller.statements.len() {
                let mut site = caller.statements[at].clone();
                let (mut before, mut after) = (Vec::new(), Vec::new());
                if called(&site) == Some(&callee.name) {
                    for binding in bind(caller, &callee, &site)? {
                        if binding.actual(&site).and_then(Expr::variable).is_some_and(is_chosen) {
                            pack(caller, &mut site, &binding, &mut before, &mut after)?;
                        }
                    }
                }
                for later in caller.statements.iter_mut().filter(|later| later.depends_on.contains(&site.id))
                {
                    after.iter().for_each(|unpack: &Statement| later.depend_on(&unpack.id));
                }
                let count = before.len() + 1 + after.len();
                caller.statements.splice(at..=at, before.into_iter().chain([site]).chain(after));
                at += count;
            }
            Ok(())
        })?;
        Ok(kernel)
    }
}

fn pack(
    kernel: &mut Kernel,
    site: &mut Statement,
    binding: &Binding,
    before: &mut Vec<Statement>,
    after: &mut Vec<Statement>,
) -> Result<()> {
    let Some(actual) = binding.actual(site).cloned() else { return Ok(()) };
    let (ExprKind::SubArray { swept, domain, element }, Some(array)) = (actual.kind(), actual.variable())
    else {
        return Ok(());
    };
    let view = View::new(kernel, site, &actual)?;
    let offsets: Vec<Aff> = view.axes.iter().map(Sweep::index).collect();
    let mut lengths = Vec::new();
    for offset in &offsets {
        let found = extent(kernel, &[(site.domain.and(domain), offset.clone())], false)?;
        lengths.push(
            found.ok_or_else(|| Diagnostic::error(actual.span, "this sub-array has no bounded size"))?.end,
        );
    }
    let name = kernel.fresh_name(&format!("{array}_pack"));
    lend_type(kernel, binding.parameter, element);
    let dtype = kernel.variable(array).and_then(|variable| variable.dtype.clone());
    kernel.variables.push(Variable {
        dtype,
        ..Variable::new_temporary(name, lengths, Temporary::default(), actual.span)
    });
    let packed = Expr::element(name, offsets.iter().map(Expr::from).collect()).at(actual.span);

    // An output is packed too, since the callee may write only some of it. That does not make it an input.
    let is_read = kernel.statements.iter().any(|statement| kernel.reads(statement).contains(array));
    if let Some(Variable { kind: VariableKind::Array { is_input, .. }, .. }) = kernel.variable_mut(array) {
        is_input.get_or_insert(is_read);
    }
    let mut load =
        copy(kernel, site, "pack", before, (swept, domain), Action::assign(packed.clone(), element.clone()))?;
    load.depends_on = site.depends_on.clone();
    site.depend_on(&load.id);
    before.push(load);
    if binding.target.is_some() {
        let mut store = copy(
            kernel,
            site,
            "unpack",
            after,
            (swept, domain),
            Action::assign(element.clone(), packed.clone()),
        )?;
        store.depend_on(&site.id);
        after.push(store);
    }
    let whole = Expr::new(
        ExprKind::SubArray { swept: swept.clone(), domain: domain.clone(), element: packed },
        actual.span,
    );
    if let Action::Assign { targets, value, .. } = &mut site.action {
        binding.target.into_iter().for_each(|at| targets[at] = whole.clone());
        let mut positions = 0..;
        *value = value.map(&mut |argument| {
            if positions.next() == binding.argument { whole.clone() } else { argument.clone() }
        });
    }
    Ok(())
}

/// A statement that does `action` for each element of a sub-array, in loops of its own inside the call's.
fn copy(
    kernel: &mut Kernel,
    site: &Statement,
    verb: &str,
    peers: &[Statement],
    (swept, domain): (&[Name], &Set),
    action: Action,
) -> Result<Statement> {
    let mut loops = Vec::new();
    for iname in swept {
        loops.push(kernel.fresh_name(&format!("{iname}_{verb}")));
        kernel.inames.extend(loops.last().map(|name| Iname::new(*name, Tag::None, site.span)));
    }
    let is_taken = |id: &Name| kernel.statements.iter().chain(peers).any(|statement| statement.id == *id);
    let id = Name::fresh(&format!("{}_{verb}", site.id), is_taken);
    let inames = [site.inames.as_slice(), &loops].concat();
    let mut statement = Statement::new(id, action, inames, site.domain.and(domain), Role::Staging, site.span);
    statement
        .substitute(&|name| swept.iter().position(|iname| iname == name).map(|at| Expr::var(loops[at])))?;
    statement.predicates = site.predicates.clone();
    Ok(statement)
}
