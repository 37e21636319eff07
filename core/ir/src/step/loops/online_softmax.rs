//! Summing exponentials in the pass that finds their maximum (Milakov and Gimelshein, 2018).

use base::{Diagnostic, Name, Result, Span};

use super::softmax_passes::{Pass, Passes, Sum, passes};
use crate::kernel::{
    Action, Expr, ExprKind, Kernel, Origin, ReduceOp, Reduction, Role, Scalar, Statement, Temporary, Variable,
};
use crate::notation::{Match, Named};
use crate::rewrite::realize::shift;
use crate::step::create::with_inferred_types;
use crate::step::names::within;
use crate::step::{Call, Declared, Intent, Transform};
use crate::typed;

parameters! {
    pub struct OnlineSoftmax {
        kernel: Kernel,
        block: Option<Named> = None,
        within: Option<Match> = None,
    }
}

impl Declared for OnlineSoftmax {
    const NAME: &str = "ls.online_softmax";
    const HELP: &str = "Makes one pass of `top = max(k, s)` and of each later `sum(k, exp(s - top)*w)` over the same \
        inames, by rescaling the sums whenever the maximum grows. The result is a `rescaled(sum)`, which can be split \
        and shared among work-items like any reduction. `within` picks the maxima. It is right up to rounding.\n\n\
        `block` names one of the reductions' inames, which becomes an ordinary loop with one rescaling in each \
        iteration. The others stay as `max` and `sum`. A sum may then run in further loops, use `exp2`, or convert its \
        exponential. For `top` the temporaries and statements are `top_running`, `top_old`, `top_shift` and \
        `top_scale`, and for a sum that goes to `y` they are `y_running`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel(
    "{[k]: 0 <= k < n}",
    """
    <> top = max(k, x[k])
    mean[0] = sum(k, exp(x[k] - top)*v[k])/sum(k, exp(x[k] - top))
    """)
knl = lp.split_iname(knl, "k", 4)
knl = ls.online_softmax(knl, "k_outer")
"#;
}

impl Transform for OnlineSoftmax {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        call.intends(Intent::Rescales);
        let block =
            self.block.as_ref().map(|it| Ok::<_, Diagnostic>(kernel.find_iname(&it.name, it.span)?.name));
        let (block, mut is_done) = (block.transpose()?, false);
        for id in within(&kernel, &self.within)? {
            let Some(found) = kernel.statement(&id).map_or(Ok(None), |it| passes(&kernel, it))? else {
                continue;
            };
            if block.is_some_and(|it| !found.maximum.reduction.inames.contains(&it)) {
                continue;
            }
            let typed = with_inferred_types(kernel.clone(), false, &mut Vec::new())?;
            let mut pass = OnePass::new(&mut kernel, typed, &found, call.span)?;
            let results = match block {
                Some(block) => pass.by_blocks(block)?,
                None => pass.as_tuple()?,
            };
            pass.replace(&results);
            pass.keep_halves();
            is_done = true;
        }
        let hint = "write `<> top = max(k, s)`, and later `sum(k, exp(s - top)*w)` with the same `k` and `s`, \
            outside any `if`. `w` must not depend on `top`, so divide by the total after the sum";
        let over = block.map_or(String::new(), |it| format!(" over `{it}`"));
        let error = || {
            Diagnostic::error(Span::NONE, format!("no maximum{over} has a sum of exponentials to join it"))
        };
        if is_done { Ok(kernel) } else { Err(error().hint(hint)) }
    }
}

/// Adds the statements of the one pass, before the maximum's. Each gives its temporary's name as its id.
struct OnePass<'a> {
    kernel: &'a mut Kernel,
    /// The kernel as it was, with the types that are settled.
    typed: Kernel,
    passes: &'a Passes,
    span: Span,
}

/// The temporary that holds a reduction's result, and the statement that completes it.
type Outcome = (Expr, Name);

impl<'a> OnePass<'a> {
    fn new(kernel: &'a mut Kernel, typed: Kernel, passes: &'a Passes, span: Span) -> Result<Self> {
        let Pass { statement, reduction, whole } = &passes.maximum;
        let names = statement.domain.vars().into_iter().chain(reduction.domain.vars());
        if let Some(bound) = names.into_iter().find(|name| !kernel.is_index(name)) {
            let message = format!("`{bound}` bounds these loops, and is neither a size nor an iname");
            return Err(Diagnostic::error(span, message).label(whole.span, "the maximum"));
        }
        let dtype = typed::types_of(&typed, whole, None).ok().flatten().and_then(|mut it| it.pop());
        if let Some(dtype) = dtype.filter(|it| it.as_scalar().is_none_or(|scalar| !scalar.is_float())) {
            let error = Diagnostic::error(span, format!("a score must be a float, and these are {dtype}"));
            return Err(error.label(whole.span, "the maximum").hint("convert it, as in `float32(…)`"));
        }
        Ok(Self { kernel, typed, passes, span })
    }

    fn as_tuple(&mut self) -> Result<Vec<Outcome>> {
        let Passes { maximum, sums } = self.passes;
        let (mut args, mut targets) = (maximum.reduction.args.clone(), vec![self.running(maximum)]);
        for sum in sums {
            let is_alongside = sum.pass.statement.inames.len() == maximum.statement.inames.len();
            let Some(weight) = sum.weight.clone().filter(|_| is_alongside && function_of(sum) == *"exp")
            else {
                let why = if is_alongside {
                    "is no plain multiple of `exp`"
                } else {
                    "runs in more loops than its maximum"
                };
                let hint = format!(
                    "name the loop that is to rescale it: `block=\"{}\"`",
                    maximum.reduction.inames[0]
                );
                let error =
                    Diagnostic::error(self.span, format!("this sum {why}, so one tuple cannot hold both"));
                return Err(error.label(sum.pass.whole.span, "the sum").hint(hint));
            };
            args.push(weight);
            targets.push(self.running(&sum.pass));
        }
        let mut statement = self.beside(&maximum.statement, &targets[0].to_string());
        sums.iter().for_each(|sum| self.await_terms(&mut statement, &sum.pass.statement));
        let origin = part_of(&statement, &maximum.reduction);
        let whole = Reduction { op: ReduceOp::RescaledSum, args, origin, ..maximum.reduction.clone() };
        let value = Expr::new(ExprKind::Reduce(whole), maximum.whole.span);
        statement.action = Action::Assign { targets: targets.clone(), value, atomic: false };
        let id = self.insert(statement);
        Ok(targets.into_iter().map(|target| (target, id)).collect())
    }

    fn by_blocks(&mut self, block: Name) -> Result<Vec<Outcome>> {
        let Passes { maximum, sums } = self.passes;
        let is_parallel = |iname: &&Name| {
            let tag = self.kernel.tag(iname);
            tag.is_hardware() || (**iname == block && tag.is_lane())
        };
        if let Some(iname) = maximum.reduction.inames.iter().find(is_parallel) {
            let error = Diagnostic::error(self.span, format!("`{iname}` runs in parallel already"));
            return Err(error.hint("take this step first, and tag the loops after it"));
        }
        let top = self.running(maximum);
        let infinity = ExprKind::Real { value: f64::NEG_INFINITY, single: true }.into();
        let start = self.start(maximum, &top, infinity);
        let totals: Vec<Expr> = sums.iter().map(|sum| self.running(&sum.pass)).collect();
        let starts: Vec<Name> =
            sums.iter().zip(&totals).map(|(sum, it)| self.start(&sum.pass, it, Expr::int(0))).collect();
        let old = self.temporary(maximum, "old");
        // If a sum started only once the loop over blocks had begun, it would need a second pass.
        let saved = self.in_block(maximum, block, &old, start, |own| {
            starts.iter().for_each(|id| own.depend_on(id));
            shift(&top)
        })?;
        let raised = self.in_block(maximum, block, &top, saved, |own| {
            Expr::call(
                "maximum",
                vec![top.clone(), of_block(own, maximum, block, &maximum.reduction.args[0])],
            )
        })?;
        let new = self.temporary(maximum, "shift");
        let shifted = self.in_block(maximum, block, &new, raised, |_| shift(&top))?;

        let (mut results, mut scales) = (vec![(top, raised)], Vec::<(Name, Outcome)>::new());
        for (sum @ Sum { pass, exponential, .. }, total) in sums.iter().zip(totals) {
            let function = function_of(sum);
            let less_shift = |value: &Expr| Expr::call(&function, vec![value.clone() - new.clone()]);
            let known = scales.iter().find(|(own, _)| *own == function).map(|(_, it)| it.clone());
            let (scale, scaled) = match known {
                Some(known) => known,
                None => {
                    let scale = self.temporary(maximum, "scale");
                    let id = self.in_block(maximum, block, &scale, shifted, |_| less_shift(&old))?;
                    scales.push((function, (scale.clone(), id)));
                    (scale, id)
                }
            };
            let score = exponential.children()[0].children()[0];
            let term =
                pass.reduction.args[0].rewrite(&mut |node| (node == exponential).then(|| less_shift(score)));
            let id = self.in_block(pass, block, &total, scaled, |own| {
                total.clone() * scale + of_block(own, pass, block, &term)
            })?;
            for iname in pass.statement.inames.iter().filter(|it| !maximum.statement.inames.contains(it)) {
                if !self.kernel.tag(iname).is_hardware() {
                    self.kernel.prioritize(vec![block, *iname], self.span);
                }
            }
            results.push((total, id));
        }
        Ok(results)
    }

    /// The statements that held the reductions now read their results.
    fn replace(&mut self, results: &[Outcome]) {
        let all = [&self.passes.maximum].into_iter().chain(self.passes.sums.iter().map(|it| &it.pass));
        let mut done = Vec::new();
        for (pass, (result, id)) in all.zip(results) {
            let Some(statement) = self.kernel.statements.named_mut(&pass.statement.id) else { continue };
            if !done.contains(&statement.id) {
                statement.action = pass.statement.action.clone();
                done.push(statement.id);
            }
            for expr in statement.exprs_mut() {
                *expr = expr.rewrite(&mut |node| (*node == pass.whole).then(|| result.clone()));
            }
            // Whatever follows the maximum may overwrite what the terms are read from.
            let awaited = if done.len() == 1 { results } else { &[] };
            awaited.iter().map(|(_, id)| id).chain([id]).for_each(|id| statement.depend_on(id));
        }
    }

    /// A variable that was inferred to be a 16-bit float would now be inferred from a running `float32`.
    fn keep_halves(&mut self) {
        for variable in self.kernel.variables.iter_mut().filter(|it| it.dtype.is_none()) {
            let dtype = self.typed.variable(&variable.name).and_then(|it| it.dtype.clone());
            variable.dtype = dtype.filter(|it| it.as_scalar().is_some_and(Scalar::is_half));
        }
    }

    fn running(&mut self, pass: &Pass) -> Expr {
        self.temporary(pass, "running")
    }

    /// A scalar of the reduction's type. The scheduler makes the copies that further loops need.
    fn temporary(&mut self, pass: &Pass, ending: &str) -> Expr {
        let target = pass.statement.targets().first().and_then(|it| self.typed.variable(it.variable()?));
        let types = typed::types_of(&self.typed, &pass.whole, target.and_then(|it| it.dtype.as_ref()));
        let dtype = types.ok().flatten().and_then(|mut it| it.pop());
        let name =
            self.kernel.fresh_name(&format!("{}_{ending}", target.map_or(pass.statement.id, |it| it.name)));
        let variable = Variable::new_temporary(name, Vec::new(), Temporary::default(), self.span);
        self.kernel.variables.push(Variable { dtype, ..variable });
        Expr::var(name)
    }

    /// A statement with no action yet, in the loops of one that holds a reduction.
    fn beside(&self, holder: &Statement, stem: &str) -> Statement {
        let (id, domain) = (self.kernel.fresh_id(stem), holder.domain.clone());
        let mut statement =
            Statement::new(id, Action::Nop, holder.inames.clone(), domain, Role::Written, holder.span);
        statement.origin.point = holder.origin.point.clone();
        self.await_terms(&mut statement, holder);
        statement
    }

    /// Makes a statement wait for all that `holder` does, but for the maximum and what has to follow that.
    fn await_terms(&self, statement: &mut Statement, holder: &Statement) {
        let maximum = &self.passes.maximum.statement.id;
        for earlier in self.typed.statements.iter().filter(|it| self.typed.depends_on(holder, &it.id)) {
            if earlier.id != *maximum && !self.typed.depends_on(earlier, maximum) {
                statement.depend_on(&earlier.id);
            }
        }
    }

    fn start(&mut self, pass: &Pass, target: &Expr, value: Expr) -> Name {
        let mut statement = self.beside(&pass.statement, &format!("{target}_init"));
        // It runs before the loop over blocks, so it cannot wait for what runs inside.
        statement.depends_on.retain(|id| {
            self.kernel
                .statement(id)
                .is_some_and(|it| !it.inames.iter().any(|it| pass.reduction.inames.contains(it)))
        });
        self.insert(Statement { action: Action::assign(target.clone(), value), ..statement })
    }

    /// Adds an assignment that runs once for each block, after the statement `after`.
    fn in_block(
        &mut self,
        pass: &Pass,
        block: Name,
        target: &Expr,
        after: Name,
        value: impl FnOnce(&mut Statement) -> Expr,
    ) -> Result<Name> {
        let (mut statement, scores) =
            (self.beside(&pass.statement, &target.to_string()), &self.passes.maximum.reduction);
        let inner: Vec<Name> = scores.inames.iter().copied().filter(|it| *it != block).collect();
        statement.inames.push(block);
        statement.domain = statement.domain.and(&scores.domain.project_out(&inner)?);
        statement.origin.point.push((Name::new(format!("{block}/block")), Expr::var(block)));
        statement.depend_on(&after);
        statement.action = Action::assign(target.clone(), value(&mut statement));
        Ok(self.insert(statement))
    }

    fn insert(&mut self, statement: Statement) -> Name {
        let (id, at) = (statement.id, self.kernel.statements.place(&self.passes.maximum.statement.id));
        self.kernel.statements.insert(at.unwrap_or_default(), statement);
        id
    }
}

fn function_of(sum: &Sum) -> Name {
    if let ExprKind::Call { function, .. } = sum.exponential.kind() { *function } else { Name::new("exp") }
}

/// The origin of a reduction that has moved to `statement`. Its terms keep their coordinates.
fn part_of(statement: &Statement, reduction: &Reduction) -> Origin {
    Origin { point: reduction.origin.point.clone(), ..statement.origin.part(0, &[]) }
}

/// The reduction of one block's terms, for `statement`.
fn of_block(statement: &Statement, pass: &Pass, block: Name, term: &Expr) -> Expr {
    let (mut reduction, origin) = (pass.reduction.clone(), part_of(statement, &pass.reduction));
    reduction.inames.retain(|it| *it != block);
    Expr::new(ExprKind::Reduce(Reduction { args: vec![term.clone()], origin, ..reduction }), pass.whole.span)
}
