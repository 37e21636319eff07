//! A loop that reads one element throughout, and writes it in one iteration. Before and after that, it is parallel.

use base::Name;
use base::sets::Aff;
use ir::kernel::Expr;
use ir::step::SplitRange;

use super::body::{Body, is_same_element};
use crate::draft::{Draft, Stop, Tried};

/// Cuts the loop at this depth around the one iteration that all its dependences start or end in.
pub fn cut(draft: &mut Draft, body: &Body, depth: usize) -> Tried {
    let iname = body.loops[depth].iname;
    let carried: Vec<_> =
        body.orders.iter().filter(|it| it.link.carrier == Some(iname)).map(|it| &it.link).collect();
    let ends = carried.first().map(|link| [&link.source.expr, &link.sink.expr]).ok_or(Stop)?;
    let is_steady = |expr: &Expr| !expr.any(&|part| part.as_var() == Some(&iname));
    let [read, written] = if is_steady(ends[0]) { ends } else { [ends[1], ends[0]] };
    let involves = |link: &&std::rc::Rc<crate::survey::Link>| {
        [&link.source.expr, &link.sink.expr].into_iter().any(|it| is_same_element(it, read))
    };
    let at = meeting(read, written, iname)
        .filter(|_| is_steady(read) && carried.iter().all(involves))
        .ok_or(Stop)?;

    let purpose = format!(
        "Only one iteration of `{iname}` writes `{read}`, so those before and after it are independent."
    );
    draft.tactic(purpose, |draft| {
        for (at, ending, reason) in [
            (at.clone() + 1, "after", format!("Split off the iterations after `{iname} = {at}`.")),
            (at.clone(), "at", format!("Split off `{iname} = {at}`, which writes `{read}`.")),
        ] {
            let new_iname = Some(draft.name(iname, ending).into());
            draft.take(SplitRange { new_iname, ..SplitRange::new(iname, Expr::from(&at)) }, reason)?;
        }
        Ok(())
    })
}

/// The value of a loop at which `written` has the index of `read`, along the axis that the loop moves.
fn meeting(read: &Expr, written: &Expr, iname: Name) -> Option<Aff> {
    let mut axes = read.as_element()?.1.iter().zip(written.as_element()?.1);
    axes.find_map(|(read, written)| {
        let difference = read.to_aff()? - written.to_aff()?;
        let slope = difference.coefficient(&iname);
        (slope.abs() == 1).then(|| (difference - Aff::var(iname) * slope) * -slope)
    })
}
