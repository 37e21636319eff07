//! Index-set splitting.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Expr, Iname, Kernel, Priority, Statement};
use crate::notation::{Match, Named};
use crate::rewrite::realize::realize;
use crate::rewrite::renaming::{Renaming, renamed};
use crate::rewrite::sites::all_ids;
use crate::schedule::entries;
use crate::step::names::{new_name, within};
use crate::step::statements::remove_statement;
use crate::step::{Call, Declared, Transform};

parameters! {
    pub struct SplitRange {
        kernel: Kernel,
        iname: Named,
        at: Expr,
        new_iname: Option<Named> = None,
        within: Option<Match> = None,
        *,
        rest_first: bool = false,
    }
}

impl Declared for SplitRange {
    const NAME: &str = "ls.split_range";
    const HELP: &str = "Cuts a loop `i` in two. It keeps the iterations below `at`, and a loop `i_rest` right \
        after it takes the others, so their order stays. `at` is affine in the sizes and the loops outside. \
        A statement `s` with iterations on both sides gets a copy `s_rest`, in which an inner loop `k` is \
        `k_rest`. Reductions are written out first. Statements that `within` does not match stay whole in `i`. \
        With `rest_first=True`, `i_rest` takes the iterations below `at` and comes first.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "b[i, j] = a[i, j] if j < i else a[j, i]")
knl = ls.split_range(knl, "j", "i")
"#;
}

impl Transform for SplitRange {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let Named { name: iname, span } = self.iname;
        let tag = kernel.find_iname(&iname, span)?.tag;
        if tag.is_hardware() || tag.is_lane() {
            let message = format!("`{iname}` is tagged `{tag}`, so its iterations have no order to cut");
            return Err(Diagnostic::error(span, message).hint("cut it first, and tag the two loops"));
        }
        let Some(at) = self.at.to_aff() else {
            return Err(Diagnostic::error(self.at.span, format!("`{}` is not affine", self.at)));
        };
        let matched = within(&kernel, &self.within)?;
        let (mut left_whole, mut touched) = (all_ids(&kernel), Vec::new());
        left_whole.retain(|id| !matched.contains(id));
        for statement in kernel.statements.iter().filter(|it| matched.contains(&it.id)) {
            touched.extend(kernel.all_inames(statement).contains(&iname).then_some(statement.id));
        }
        realize(&mut kernel, &|statement| touched.contains(&statement.id), None)?;

        let mut cut = Cut {
            iname,
            at,
            rest_first: self.rest_first,
            left_whole,
            names: Renaming::new(),
            span: call.span,
        };
        let rest = new_name(&kernel, &self.new_iname, &format!("{iname}_rest"))?;
        cut.copy_loop(&mut kernel, iname, rest);
        for entry in entries(&kernel, &iname)? {
            for (id, nest) in entry.iter().filter(|(id, _)| !cut.left_whole.contains(id)) {
                let is_known = |name: &Name| match kernel.iname(name) {
                    Some(_) => nest.iter().take_while(|it| **it != iname).any(|it| it == name),
                    None => kernel.is_index(name),
                };
                if let Some(name) = cut.at.vars().iter().find(|name| !is_known(name)) {
                    let message =
                        format!("`{name}` is neither a size nor a loop outside `{iname}` in `{id}`");
                    return Err(Diagnostic::error(self.at.span, message));
                }
            }
            cut.entry(&mut kernel, &entry)?;
        }
        cut.nest_copies(&mut kernel)?;
        Ok(kernel)
    }
}

struct Cut {
    iname: Name,
    at: Aff,
    rest_first: bool,
    left_whole: Vec<Name>,
    /// The copy of `iname`, and of each loop inside it.
    names: Renaming,
    span: Span,
}

impl Cut {
    fn copy_loop(&mut self, kernel: &mut Kernel, old: Name, name: Name) {
        let Some(at) = kernel.inames.place(&old) else { return };
        let copy = Iname { name, span: self.span, spare_range: None, ..kernel.inames[at] };
        kernel.inames.insert(at + 1, copy);
        self.names.insert(old, name);
    }

    /// Cuts one entry of the loop. All its statements are copied, and then those with no iterations go.
    fn entry(&mut self, kernel: &mut Kernel, entry: &[(Name, Vec<Name>)]) -> Result<()> {
        let (mut ids, mut place) = (Renaming::new(), kernel.statements.len());
        for (id, nest) in entry {
            let Some(at) = kernel.statements.place(id) else { continue };
            let (own, rest) = self.parts(kernel, kernel.statements[at].clone(), nest)?;
            ids.insert(own.id, rest.id);
            // The copy stands at the end for now, which keeps its id and its root from being given twice.
            kernel.statements.push(rest);
            (kernel.statements[at], place) = (own, place.min(at));
        }
        let mut loops = [Vec::new(), Vec::new()];
        for mut statement in std::mem::take(&mut kernel.statements) {
            let is_rest = ids.values().any(|id| *id == statement.id);
            if is_rest {
                let others = statement.depends_on.iter_mut().chain(&mut statement.no_sync_with);
                others.for_each(|id| *id = renamed(&ids, id));
            } else if !ids.contains_key(&statement.id) {
                let copies =
                    Vec::from_iter(statement.depends_on.iter().filter_map(|id| ids.get(id).copied()));
                statement.depends_on.extend(copies);
                kernel.statements.push(statement);
                continue;
            }
            loops[usize::from(is_rest != self.rest_first)].push(statement);
        }
        let [earlier, later] = loops.each_ref().map(|it| Vec::from_iter(it.iter().map(|it| it.id)));
        for leader in loops[1].iter_mut().filter(|it| !it.depends_on.iter().any(|id| later.contains(id))) {
            leader.depends_on.extend(&earlier);
        }
        kernel.statements.splice(place..place, loops.concat());
        ids.iter().for_each(|(own, rest)| drop_empty(kernel, own, rest));
        Ok(())
    }

    /// The part of a statement that stays in the loop, and the rest. `nest` has its loops from the outside in.
    fn parts(
        &mut self,
        kernel: &mut Kernel,
        mut own: Statement,
        nest: &[Name],
    ) -> Result<(Statement, Statement)> {
        let mut rest = Statement { id: kernel.fresh_id(&format!("{}_rest", own.id)), ..own.clone() };
        rest.origin = own.origin.cut(rest.id, kernel);
        if self.left_whole.contains(&own.id) {
            rest.domain = Set::empty();
            return Ok((own, rest));
        }
        let inside = &nest[nest.iter().take_while(|it| **it != self.iname).count()..];
        for inner in inside {
            if !self.names.contains_key(inner) {
                self.copy_loop(kernel, *inner, kernel.fresh_name(&format!("{inner}_rest")));
            }
        }
        let part = |side: Constraint| own.domain.clone().with(side).gist(&kernel.assumptions);
        let (below, from) =
            (Constraint::lt(Aff::var(self.iname), &self.at), Constraint::ge(Aff::var(self.iname), &self.at));
        let (kept, given) = if self.rest_first { (from, below) } else { (below, from) };
        rest.domain = part(given)?;
        if !rest.domain.pieces().is_empty() {
            own.domain = part(kept)?;
        }
        for expr in rest.exprs_mut() {
            *expr = kernel.expand_rules(expr)?;
        }
        let copy = |name: &Name| if inside.contains(name) { renamed(&self.names, name) } else { *name };
        rest.substitute(&|name| inside.contains(name).then(|| Expr::var(copy(name))))?;
        rest.inames = own.inames.iter().map(copy).collect();
        // Which loop holds which statements is about to change, and the nesting must not follow that.
        for nest in [nest.to_vec(), nest.iter().map(copy).collect()] {
            if !kernel.nestings.contains(&nest) {
                kernel.nestings.push(nest);
            }
        }
        Ok((own, rest))
    }

    /// Gives the new loops the priorities of the old, and drops those of either that have stayed empty.
    fn nest_copies(&self, kernel: &mut Kernel) -> Result<()> {
        for old in std::mem::take(&mut kernel.priorities) {
            let inames: Vec<Name> = old.inames.iter().map(|name| renamed(&self.names, name)).collect();
            let copy = (inames != old.inames).then(|| Priority { inames, ..old.clone() });
            kernel.priorities.extend([old].into_iter().chain(copy));
        }
        let mut unused: Vec<Name> = self.names.keys().chain(self.names.values()).copied().collect();
        for statement in &kernel.statements {
            let used = kernel.all_inames(statement);
            unused.retain(|name| !used.contains(name));
        }
        kernel.drop_inames(&unused)
    }
}

/// Of the two parts of a statement, removes one that has no iterations. The other takes the place of the whole.
fn drop_empty(kernel: &mut Kernel, own: &Name, rest: &Name) {
    let is_empty = |id: &Name| kernel.statement(id).is_some_and(|it| it.domain.pieces().is_empty());
    if is_empty(rest) {
        return remove_statement(kernel, rest);
    }
    let Some(whole) = kernel.statement(own).filter(|_| is_empty(own)).map(|it| it.origin.clone()) else {
        return;
    };
    remove_statement(kernel, own);
    for Statement { id, origin, depends_on, no_sync_with, .. } in &mut kernel.statements {
        if id == rest {
            (origin.root, origin.owner) = (whole.root, whole.owner);
        }
        let mentions = depends_on.iter_mut().chain(no_sync_with).chain([id]);
        mentions.filter(|id| *id == rest).for_each(|id| *id = *own);
    }
}
