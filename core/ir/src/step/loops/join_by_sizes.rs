//! Coalescing loops whose lengths are sizes. Their product and the quotients by them are not affine, so a temporary
//! bounds the new loop, and whatever else bounded the old ones becomes a condition.

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Diagnostic, Name, Result};

use crate::kernel::{
    Action, BinaryOp, Dtype, Expr, ExprKind, Iname, Kernel, Role, Statement, Temporary, Variable,
};
use crate::rewrite::extent::Extent;

pub fn join_by_sizes(
    kernel: &mut Kernel,
    inames: &[Name],
    extents: &[Extent],
    joined: Iname,
    ids: &[Name],
) -> Result<()> {
    let (name, span) = (joined.name, joined.span);
    let (count, id) =
        (kernel.fresh_name(&format!("{name}_length")), kernel.fresh_id(&format!("{name}_length")));
    let digits = digits(kernel, inames, extents, name)?;
    let digit = |name: &Name| digits.iter().find(|(old, _)| old == name).map(|(_, digit)| digit.clone());
    let frame: Basic = inames
        .iter()
        .zip(extents)
        .flat_map(|(iname, it)| below(Aff::var(iname) - &it.base, &it.length))
        .collect();
    let own = Basic::from_iter(below(Aff::var(name), &Aff::var(count)));

    let touches = |kernel: &Kernel, statement: &Statement| {
        kernel.all_inames(statement).iter().any(|it| inames.contains(it))
    };
    let chosen =
        Vec::from_iter((0..kernel.statements.len()).filter(|&at| {
            ids.contains(&kernel.statements[at].id) && touches(kernel, &kernel.statements[at])
        }));
    let Some(&first) = chosen.first() else { return Ok(()) };
    for at in chosen {
        let mut statement = kernel.statements[at].clone();
        if let Some(missing) = inames.iter().find(|iname| !statement.inames.contains(iname)) {
            let message = format!(
                "loops whose lengths are sizes are joined only around whole statements, and `{missing}` is not"
            );
            return Err(Diagnostic::error(span, message).label(statement.span, "around this one"));
        }
        let outer = statement.domain.project_out(inames)?;
        let known = outer.hull(&kernel.assumptions)?.and(&kernel.assumptions).and(&frame);
        let rest = statement.domain.gist(&known)?;
        statement.predicates.splice(0..0, condition(&rest).map(|it| it.at(span)));
        for expr in statement.exprs_mut() {
            *expr = kernel.expand_rules(expr)?;
        }
        statement.domain = outer.and(&own.clone().into());
        statement.substitute(&digit)?;
        statement.origin.point.retain(|(_, coordinate)| coordinate.to_aff().is_some());
        statement.inames = replaced(&statement.inames, inames, name);
        statement.depend_on(&id);
        kernel.statements[at] = statement;
    }

    let at_least_none = |extent: &Extent| Expr::from(&extent.length).longer(Expr::int(0));
    let product = extents.iter().map(at_least_none).reduce(|product, length| product * length);
    let action = Action::assign(Expr::var(count), product.unwrap_or(Expr::int(1)).at(span));
    kernel
        .statements
        .insert(first, Statement::new(id, action, Vec::new(), Set::universe(), Role::Written, span));
    let count = Variable::new_temporary(count, Vec::new(), Temporary::default(), span);
    kernel.variables.push(Variable { dtype: Some(Dtype::I32), ..count });
    let place = kernel.inames.place(&inames[0]).unwrap_or(0);
    kernel.inames.insert(place, joined);
    if !kernel.statements.iter().any(|statement| touches(kernel, statement)) {
        for nest in kernel.nestings.iter_mut().chain(kernel.priorities.iter_mut().map(|it| &mut it.inames)) {
            *nest = replaced(nest, inames, name);
        }
        for rule in &mut kernel.rules {
            rule.body =
                rule.body.substitute(&|name| digit(name).filter(|_| !rule.parameters.contains(name)))?;
        }
        kernel.drop_inames(inames)?;
    }
    Ok(())
}

/// Each old iname as a digit of the joined one. The base of a digit may move with the slower ones.
fn digits(kernel: &Kernel, inames: &[Name], extents: &[Extent], joined: Name) -> Result<Vec<(Name, Expr)>> {
    let length = |extent: &Extent| kernel.as_iname(Expr::from(&extent.length));
    let mut digits: Vec<(Name, Expr)> = Vec::new();
    for (at, (iname, extent)) in inames.iter().zip(extents).enumerate() {
        let faster = extents[at + 1..].iter().rev();
        let mut digit =
            faster.fold(Expr::var(joined), |rest, it| Expr::binary(BinaryOp::FloorDiv, rest, length(it)));
        if at > 0 {
            digit = Expr::binary(BinaryOp::Mod, digit, length(extent));
        }
        if extent.base.as_constant() != Some(0) {
            let slower =
                |name: &Name| digits.iter().find(|(old, _)| old == name).map(|(_, digit)| digit.clone());
            digit = kernel.as_iname(Expr::from(&extent.base)).substitute(&slower)? + digit;
        }
        digits.push((*iname, digit));
    }
    Ok(digits)
}

/// `0 <= value < length`.
fn below(value: Aff, length: &Aff) -> [Constraint; 2] {
    [Constraint::ge(&value, 0), Constraint::gt(length, &value)]
}

/// The set as a condition, unless it always holds.
fn condition(set: &Set) -> Option<Expr> {
    let compared = |it: &Constraint| {
        Expr::binary(
            if it.is_equality { BinaryOp::Eq } else { BinaryOp::Ge },
            Expr::from(&it.aff),
            Expr::int(0),
        )
    };
    let all = |piece: &Basic| {
        piece.constraints().iter().map(compared).reduce(|a, b| Expr::binary(BinaryOp::And, a, b))
    };
    let pieces: Vec<Expr> = set.pieces().iter().map(all).collect::<Option<_>>()?;
    pieces.into_iter().reduce(|a, b| Expr::binary(BinaryOp::Or, a, b)).or(Some(ExprKind::Bool(false).into()))
}

/// The nest with `new` in the place of the first of `old`, and without the others.
fn replaced(nest: &[Name], old: &[Name], new: Name) -> Vec<Name> {
    let mut new = Some(new);
    nest.iter().filter_map(|iname| if old.contains(iname) { new.take() } else { Some(*iname) }).collect()
}
