//! Keeping part of an array in a temporary while it is read and written.

use base::sets::Set;
use base::{Diagnostic, Name, Result, Span};

use super::footprint::Footprint;
use super::placement::Consumers;
use super::prefetch::axis_label;
use super::stage::insert_before_uses;
use super::uses::{RuleUse, Staged, StagedKind};
use crate::kernel::{
    Access, Action, Expr, ExprKind, Iname, Kernel, Role, Space, Statement, Tag, Temporary, Variable,
};
use crate::notation::{Match, Named};
use crate::rewrite::auto_axes::assign_known_axes;
use crate::step::names::within;
use crate::step::{Argument, Call, Datum, Declared, Intent, Names, Spanned, Transform};

parameters! {
    pub struct BufferArray {
        kernel: Kernel,
        var_name: Named,
        buffer_inames: Names,
        init_expression: Option<Spanned<Expr>> = None,
        store_expression: Option<Storing> = None,
        within: Option<Match> = None,
        default_tag: Tag = Tag::AutoLocal,
        temporary_scope: Option<Space> = None,
        fetch_bounding_box: bool = false,
    }
}

impl Declared for BufferArray {
    const NAME: &str = "lp.buffer_array";
    const HELP: &str = "Keeps the part of an array that the loops `buffer_inames` touch in a temporary, \
        which is loaded before them and stored after them. For `a` the temporary is `a_buf`, the statements \
        `init_a` and `store_a`, and their loops `a_init_0`, `a_store_0` and so on.\n\n\
        `init_expression` gives another starting value, in which `base` is the array's element. \
        `store_expression` gives another value to store, from `base` and `buffer`; `False` stores nothing. \
        Anything but a plain copy asks for another computation, so the step becomes the baseline.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, k]: 0 <= i, k < n}", "y[i] = y[i] + a[i, k]")
knl = lp.buffer_array(knl, "y", [])
"#;
}

impl Transform for BufferArray {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let named = self.var_name;
        let array = kernel.find_variable(&named.name, named.span)?.clone();
        if array.is_value() {
            return Err(Diagnostic::error(
                named.span,
                format!("`{}` is passed by value, so it needs no buffer", array.name),
            ));
        }
        let sweep = self.buffer_inames.inames(&kernel)?;
        let ids = within(&kernel, &self.within)?;
        let init =
            self.init_expression.as_ref().map_or(Ok(None), |given| formula(&kernel, given, &["base"]))?;
        let (stores, store) = match &self.store_expression {
            None => (true, None),
            Some(Storing::Nothing) => (false, None),
            Some(Storing::Formula(given)) => (true, formula(&kernel, given, &["buffer", "base"])?),
        };
        refuse_linear_uses(&kernel, &ids, named)?;

        let source = Staged {
            name: named.name,
            tags: Vec::new(),
            kind: StagedKind::ReadsAndWrites,
            ids,
            span: named.span,
        };
        let uses = source.uses(&kernel)?;
        let is_written = uses.iter().any(|it| it.is_write);
        let is_plain = init.is_none() && (!is_written || stores && store.is_none());
        if !is_plain {
            call.intends(Intent::Defines);
        }
        let consumers = Consumers { kernel: &kernel, source: &source, uses: &uses, sweep: &sweep };
        let footprint = Footprint::of(&consumers, None)?;
        let mut read = footprint.placement.read.clone();
        read.extend(init.iter().chain(&store).flat_map(|formula| kernel.free_names(formula)));
        let depends_on = consumers.predecessors(&read);
        let buffer = Buffering {
            name: kernel.fresh_name(&format!("{}_buf", array.name)),
            tag: self.default_tag,
            span: call.span,
            array,
            footprint,
        };

        let inames = buffer.add_inames(&mut kernel, "init");
        let domain = buffer.footprint.domain(&kernel, &inames)?;
        let mut load = Statement { depends_on, ..buffer.copy(&kernel, "init", &inames, domain, init)? };
        buffer.footprint.round_up(&kernel, &mut load, &inames, self.fetch_bounding_box)?;
        let held = |indices: &[Expr]| Some(Expr::element(buffer.name, buffer.footprint.position(indices)));
        source.redirect(&mut kernel, &source.ids, &buffer.footprint.placement.outer, &held)?;
        let temporary = Temporary { space: self.temporary_scope, ..Temporary::default() };
        let variable = Variable::new_temporary(buffer.name, buffer.footprint.lengths(), temporary, call.span);
        kernel.variables.push(Variable {
            dtype: buffer.array.dtype.clone(),
            atomic: buffer.array.atomic,
            ..variable
        });
        insert_before_uses(&mut kernel, load, &uses);

        if stores && is_written {
            let inames = buffer.add_inames(&mut kernel, "store");
            let domain = match is_plain {
                true => buffer.footprint.written(&kernel, &uses, &inames)?,
                false => buffer.footprint.domain(&kernel, &inames)?,
            };
            let store = buffer.copy(&kernel, "store", &inames, domain, store)?;
            insert_after_uses(&mut kernel, store, &uses, &buffer.array.name);
        }
        assign_known_axes(&mut kernel)?;
        Ok(kernel)
    }
}

/// What goes back into the array, if it is not the buffer's value.
#[derive(Clone, Debug)]
pub enum Storing {
    Nothing,
    Formula(Spanned<Expr>),
}

impl Argument for Storing {
    fn read(datum: &Datum) -> Result<Self> {
        if bool::read(datum) == Ok(false) {
            Ok(Self::Nothing)
        } else {
            Argument::read(datum).map(Self::Formula)
        }
    }

    fn write(&self) -> Datum {
        match self {
            Self::Nothing => false.into(),
            // As a number, zero would stand for `False`.
            Self::Formula(formula) => formula.to_string().as_str().into(),
        }
    }
}

/// A use by offset cannot be turned to the buffer, so it would see stale values or lose its own.
fn refuse_linear_uses(kernel: &Kernel, ids: &[Name], array: Named) -> Result<()> {
    for statement in kernel.statements.iter().filter(|statement| ids.contains(&statement.id)) {
        let is_linear =
            |it: &Access| it.variable == array.name && matches!(it.expr.kind(), ExprKind::Linear { .. });
        if let Some(linear) = kernel.accesses(statement)?.into_iter().find(is_linear) {
            let message =
                format!("`{}` is used with a linear subscript, so it cannot be buffered", array.name);
            return Err(Diagnostic::error(array.span, message).label(linear.expr.span, "here"));
        }
    }
    Ok(())
}

/// An expression of the kernel's own names and of `special`. `None` if it only copies the first of those.
fn formula(kernel: &Kernel, given: &Spanned<Expr>, special: &[&str]) -> Result<Option<Expr>> {
    let expr = given.with_constants(&|name| kernel.has_name(name));
    let is_known = |name: &Name| kernel.has_name(name) || special.contains(&name.as_str());
    match kernel.free_names(&expr).iter().find(|name| !is_known(name)) {
        Some(name) => {
            let known = special.iter().copied().chain(kernel.variables.iter().map(|it| it.name.as_str()));
            Err(Diagnostic::unknown(given.span, "variable", name, known))
        }
        None => Ok(Some(expr).filter(|expr| expr.as_var().is_none_or(|name| name != special[0]))),
    }
}

struct Buffering {
    name: Name,
    array: Variable,
    footprint: Footprint,
    tag: Tag,
    span: Span,
}

impl Buffering {
    fn add_inames(&self, kernel: &mut Kernel, stage: &str) -> Vec<Name> {
        let add = |(axis, _)| {
            let name =
                kernel.fresh_name(&format!("{}_{stage}_{}", self.array.name, axis_label(&self.array, axis)));
            kernel.inames.push(Iname::new(name, self.tag, self.span));
            name
        };
        self.footprint.stored().map(add).collect()
    }

    /// The statement that fills the buffer, for the stage `init`, or that stores it.
    fn copy(
        &self,
        kernel: &Kernel,
        stage: &str,
        inames: &[Name],
        domain: Set,
        formula: Option<Expr>,
    ) -> Result<Statement> {
        let base = Expr::element(self.array.name, self.footprint.indices(inames)).at(self.span);
        let buffer = Expr::element(self.name, inames.iter().map(Expr::var).collect()).at(self.span);
        let (target, plain) = if stage == "init" { (&buffer, &base) } else { (&base, &buffer) };
        let value = formula.unwrap_or_else(|| plain.clone()).substitute(&|name| match name.as_str() {
            "base" if self.array.name != *name => Some(base.clone()),
            "buffer" if self.array.name != *name => Some(buffer.clone()),
            _ => None,
        })?;
        let id = kernel.fresh_id(&format!("{stage}_{}", self.array.name));
        let loops = [&self.footprint.placement.outer, inames].concat();
        if let Some(iname) =
            kernel.free_names(&value).iter().find(|it| kernel.iname(it).is_some() && !loops.contains(it))
        {
            return Err(Diagnostic::error(
                value.span,
                format!("`{id}` does not run inside `{iname}`, so it cannot use it"),
            ));
        }
        Ok(Statement::new(id, Action::assign(target.clone(), value), loops, domain, Role::Staging, self.span))
    }
}

/// Puts `store` just after the last of the statements with `uses`, and before the barriers and the other
/// users of `array` that follow them.
fn insert_after_uses(kernel: &mut Kernel, mut store: Statement, uses: &[RuleUse], array: &Name) {
    uses.iter().for_each(|it| store.depend_on(&it.statement));
    let consumers: Vec<&Statement> = store.depends_on.iter().filter_map(|id| kernel.statement(id)).collect();
    let follows = |other: &Statement| {
        let matters = matches!(other.action, Action::Barrier(_))
            || other.writes(array)
            || kernel.reads(other).contains(array);
        matters
            && !store.depends_on.contains(&other.id)
            && consumers.iter().any(|consumer| kernel.depends_on(other, &consumer.id))
            && !consumers.iter().any(|consumer| kernel.depends_on(consumer, &other.id))
    };
    let followers: Vec<bool> = kernel.statements.iter().map(follows).collect();
    for (statement, _) in kernel.statements.iter_mut().zip(followers).filter(|(_, follows)| *follows) {
        statement.depend_on(&store.id);
    }
    let last = kernel.statements.iter().rposition(|statement| store.depends_on.contains(&statement.id));
    kernel.statements.insert(last.map_or(0, |last| last + 1), store);
}
