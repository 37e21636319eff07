//! Computing a rule's values once, ahead of their uses.

use base::{Diagnostic, Name, Result};

use super::rules::drop_if_unused;
use super::stage::{Staging, StorageAxis, statement_id, temporary_name};
use super::uses::{Staged, StagedKind};
use crate::kernel::{Dtype, Expr, Kernel, Rule, Space, Tag};
use crate::notation::{Match, Named};
use crate::step::names::{optional_inames, unused, within};
use crate::step::{Argument, Call, Datum, Declared, Dict, Mention, Names, Spanned, Transform};

parameters! {
    pub struct Precompute {
        kernel: Kernel,
        subst_use: Spanned<Vec<Mention>>,
        sweep_inames: Option<Names> = None,
        /,
        within: Option<Match> = None,
        *,
        storage_axes: Option<StorageOrder> = None,
        temporary_name: Option<Named> = None,
        precompute_inames: Option<Names> = None,
        precompute_outer_inames: Option<Names> = None,
        storage_axis_to_tag: Option<Dict<AxisKey, Tag>> = None,
        default_tag: Tag = Tag::None,
        dtype: Option<Dtype> = None,
        fetch_bounding_box: bool = false,
        temporary_address_space: Option<Space> = None,
        compute_insn_id: Option<Named> = None,
    }
}

impl Declared for Precompute {
    const NAME: &str = "lp.precompute";
    const HELP: &str = "Computes the values of a rule that the loops `sweep_inames` need into a temporary, \
        and reads that instead. For `f(p)` the temporary is `f_0`, the statement `f`, and its loop `p`. The \
        temporary has an axis for each swept iname that the rule's body uses, then one for each parameter \
        that varies; `storage_axes` gives another order.\n\n\
        The statement runs inside `precompute_outer_inames`, whose default is as for `add_prefetch`. \
        `\"f$tag\"` picks the uses with that tag, and `\"f(i, j)\"`, or a list of such, spells out the \
        values to compute.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["sq(k) := x[k]*x[k]", "y[i] = sq(i + 1) - sq(i)"])
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.precompute(knl, "sq", "i_inner", default_tag="l.auto")
"#;
}

impl Transform for Precompute {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let (rule, tags, calls) = rule_uses(&kernel, &self.subst_use)?;
        let sweep = optional_inames(&kernel, &self.sweep_inames)?.unwrap_or_default();
        let free = kernel.free_names(&rule.body);
        let direct: Vec<Name> =
            sweep.iter().filter(|it| free.contains(*it) && !rule.parameters.contains(it)).cloned().collect();
        let ids = within(&kernel, &self.within)?;
        let stage = Staging {
            patterns: calls
                .into_iter()
                .map(|args| direct.iter().map(Expr::var).chain(args).collect())
                .collect(),
            outer: optional_inames(&kernel, &self.precompute_outer_inames)?,
            axes: self.axes(&kernel, &rule, &direct)?,
            temporary: temporary_name(&kernel, &self.temporary_name, &rule.name)?,
            space: self.temporary_address_space,
            dtype: self.dtype.clone(),
            id: statement_id(&kernel, &self.compute_insn_id, &rule.name)?,
            bounding_box: self.fetch_bounding_box,
            source: Staged {
                name: rule.name,
                tags,
                kind: StagedKind::Rule(direct),
                ids,
                span: self.subst_use.span,
            },
            sweep,
        };
        stage.apply(&mut kernel, call)?;
        drop_if_unused(&mut kernel, &rule.name);
        Ok(kernel)
    }
}

/// The rule that `subst_use` names, the tags that pick its uses, and the arguments of any calls given.
fn rule_uses(
    kernel: &Kernel,
    subst_use: &Spanned<Vec<Mention>>,
) -> Result<(Rule, Vec<Name>, Vec<Vec<Expr>>)> {
    let (mut found, mut tags, mut calls): (Option<&Rule>, _, _) = (None, Vec::new(), Vec::new());
    for item in &subst_use.value {
        let Mention { name, tag, indices: args, .. } = item.clone();
        let known = kernel.rules.iter().map(|rule| &rule.name);
        let rule = kernel.rule(&name).ok_or_else(|| match kernel.variable(&name) {
            Some(_) => Diagnostic::error(item.span, format!("`{name}` is a variable, not a rule"))
                .hint("use `add_prefetch`, or make a rule with `extract_subst` or `assignment_to_subst`"),
            None => Diagnostic::unknown(item.span, "rule", &name, known),
        })?;
        if found.is_some_and(|first| first.name != name) {
            return Err(Diagnostic::error(item.span, "one call of `precompute` takes uses of one rule only"));
        }
        if !args.is_empty() {
            rule.applied(&args).map_err(|error| error.or_at(item.span))?;
            calls.push(args);
        }
        tags.extend(tag);
        found = Some(rule);
    }
    let rule = found.ok_or_else(|| Diagnostic::error(subst_use.span, "name the rule to precompute"))?;
    Ok((rule.clone(), tags, calls))
}

impl Precompute {
    fn axes(&self, kernel: &Kernel, rule: &Rule, direct: &[Name]) -> Result<Vec<StorageAxis>> {
        let names: Vec<&Name> = direct.iter().chain(&rule.parameters).collect();
        let order = match &self.storage_axes {
            Some(StorageOrder(keys)) => {
                keys.iter().map(|key| find_axis(key, &names, direct.len())).collect::<Result<_>>()?
            }
            None => Vec::from_iter(0..names.len()),
        };
        let given = self.precompute_inames.as_ref().map_or(Ok(&[][..]), Names::distinct)?;
        let tags = Dict::entries(&self.storage_axis_to_tag);
        let mut axes = Vec::new();
        for (rank, axis) in order.into_iter().enumerate() {
            let iname = match given.get(rank) {
                Some(named) if kernel.iname(&named.name).is_some() => named.name,
                Some(named) => unused(kernel, named)?,
                None if axis < direct.len() => Name::new(format!("{}_{}", rule.name, names[axis])),
                None => *names[axis],
            };
            let is_key = |key: &AxisKey| match *key {
                AxisKey::Name(name) => name == iname || name == *names[axis],
                AxisKey::Parameter(number) => number == axis as i64 - direct.len() as i64,
            };
            let tag = tags.iter().find(|(key, _)| is_key(key)).map_or(self.default_tag, |(_, tag)| *tag);
            axes.push(StorageAxis { axis, iname, shared: rank < given.len(), tag });
        }
        Ok(axes)
    }
}

/// Where an axis stands in `names`, whose parameters start at `first_parameter`.
fn find_axis(key: &Spanned<AxisKey>, names: &[&Name], first_parameter: usize) -> Result<usize> {
    let name = match key.value {
        AxisKey::Name(name) => name,
        AxisKey::Parameter(number) => match usize::try_from(number) {
            Ok(at) if at < names.len() - first_parameter => return Ok(first_parameter + at),
            _ => Name::new(number.to_string()),
        },
    };
    let found = names.iter().position(|other| **other == name);
    found.ok_or_else(|| Diagnostic::unknown(key.span, "parameter or swept iname", &name, names))
}

/// An axis of a rule's values.
#[derive(Clone, Copy, Debug)]
pub enum AxisKey {
    /// A swept iname, or a parameter of the rule.
    Name(Name),
    /// The number of a parameter.
    Parameter(i64),
}

impl Argument for AxisKey {
    fn read(datum: &Datum) -> Result<Self> {
        i64::read(datum).map(Self::Parameter).or_else(|_| Ok(Self::Name(Named::read(datum)?.name)))
    }

    fn write(&self) -> Datum {
        match *self {
            Self::Name(name) => name.into(),
            Self::Parameter(number) => number.into(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct StorageOrder(pub Vec<Spanned<AxisKey>>);

impl Argument for StorageOrder {
    fn read(datum: &Datum) -> Result<Self> {
        let key = |named: &Named| Spanned::new(AxisKey::Name(named.name), named.span);
        Ok(Self(match datum.as_text() {
            Some(_) => Names::read(datum)?.items.iter().map(key).collect(),
            None => Argument::read(datum)?,
        }))
    }

    fn write(&self) -> Datum {
        self.0.write()
    }
}
