//! Affine changes of loop variables: skewing, shifting, reversal and their kin.

use base::sets::{Aff, Constraint, Point, Set};
use base::{Diagnostic, Name, Result, Span, quoted};

use crate::kernel::{Expr, Iname, Kernel, Reindexing, Tag};
use crate::notation::{Named, Text, parse_map};
use crate::step::names::unused;
use crate::step::{Call, Condition, Declared, Names, Spanned, Transform};

parameters! {
    pub struct AffineMapInames {
        kernel: Kernel,
        old_inames: Names,
        new_inames: Names,
        equations: Spanned<Vec<Condition>>,
    }
}

impl Declared for AffineMapInames {
    const NAME: &str = "lp.affine_map_inames";
    const HELP: &str = "Replaces loops by new ones that affine equations define, to skew, shift or reverse \
        them. An equation is a string such as `\"d = i + j\"`, or a pair of expressions. It may use sizes \
        and the loops that stay. The new loops take the places of the old.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 1 <= i, j < n}", "a[i, j] = a[i - 1, j] + a[i, j - 1]")
knl = lp.affine_map_inames(knl, "j", "d", "d = i + j")
"#;
}

impl Transform for AffineMapInames {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let old = self.old_inames.inames(&kernel)?;
        let new = self.new_inames.distinct()?;
        let new = new.iter().map(|named| unused(&kernel, named)).collect::<Result<_>>()?;
        let relation = self.equations.iter().fold(Set::universe(), |all, equation| all.and(equation.set()));
        LoopMap { old, new, relation, place: self.equations.span }.apply(&mut kernel, call.span)?;
        Ok(kernel)
    }
}

parameters! {
    pub struct MapDomain {
        kernel: Kernel,
        transform_map: Text,
    }
}

impl Declared for MapDomain {
    const NAME: &str = "lp.map_domain";
    const HELP: &str = "Replaces loops by new ones through a map in isl's notation. The map must take each \
        iteration to exactly one new iteration, and no two to the same.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.map_domain(knl, "{[i] -> [lap, lane]: i = 6*lap + lane and 0 <= lane < 6}")
"#;
}

impl Transform for MapDomain {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let (inputs, outputs, relation) = parse_map(&self.transform_map)?;
        let old = inputs.iter().map(|named| Ok(kernel.find_iname(&named.name, named.span)?.name));
        let old: Vec<Name> = old.collect::<Result<_>>()?;
        // As in isl, an output that has the name of an input is that input.
        let name = |named: &Named| {
            if old.contains(&named.name) { Ok(named.name) } else { unused(&kernel, named) }
        };
        let new = outputs.iter().map(name).collect::<Result<_>>()?;
        LoopMap { old, new, relation, place: self.transform_map.span() }.apply(&mut kernel, call.span)?;
        Ok(kernel)
    }
}

struct LoopMap {
    old: Vec<Name>,
    new: Vec<Name>,
    relation: Set,
    place: Span,
}

impl LoopMap {
    fn apply(&self, kernel: &mut Kernel, span: Span) -> Result<()> {
        let mut staying = self.relation.vars();
        staying.retain(|name| !self.old.contains(name) && !self.new.contains(name));
        if let Some(name) = staying.iter().find(|name| !kernel.is_index(name)) {
            let known = kernel.inames.iter().map(|iname| &iname.name).chain(&self.new);
            let sizes =
                kernel.variables.iter().map(|variable| &variable.name).filter(|name| kernel.is_index(name));
            return Err(Diagnostic::unknown(self.place, "iname or size", name, known.chain(sizes)));
        }
        if self.old.is_empty() || self.new.is_empty() {
            return Err(Diagnostic::error(self.place, "the map needs at least one old and one new iname"));
        }
        // A skew or a shift is one to one everywhere, and the range of a loop in slanted tiles is hard to work out.
        let is_used = kernel.statements.iter().any(|it| self.old.iter().all(|old| it.inames.contains(old)));
        let values = match is_used.then(|| self.inverse(&Set::universe())) {
            Some(Ok(values)) => values,
            _ => self.inverse(&self.range(kernel, &staying)?)?,
        };
        let value = |name: &Name| values.iter().find(|(old, _)| old == name).map(|(_, value)| value.clone());
        let iname = |name: &Name| kernel.iname(name).cloned().unwrap_or(Iname::new(*name, Tag::None, span));
        let change = Reindexing {
            old: values.iter().map(|(old, value)| (*old, Expr::from(value))).collect(),
            new: self.new.iter().map(iname).collect(),
            constraints: self.relation.substitute(&value).gist(&kernel.assumptions)?,
            span,
        };
        kernel.reindex(&change, &|_| true)
    }

    fn range(&self, kernel: &Kernel, staying: &[Name]) -> Result<Set> {
        let unused =
            || Diagnostic::error(self.place, format!("nothing runs in all of {}", quoted(&self.old)));
        Ok(kernel.range_of(&self.old, staying)?.ok_or_else(unused)?.and(&kernel.assumptions.clone().into()))
    }

    fn only_in(names: &[Name], other: &[Name]) -> Vec<Name> {
        names.iter().filter(|name| !other.contains(name)).cloned().collect()
    }

    /// Every iteration has an image, and only one.
    fn check_function(&self, range: &Set) -> Result<()> {
        let added = Self::only_in(&self.new, &self.old);
        if let Some(point) = range.subtract(&self.relation.project_out(&added)?)?.sample(&range.vars())? {
            let message = format!("the map leaves out the iteration {}", show(&point, &range.vars()));
            return Err(
                Diagnostic::error(self.place, message).hint("it must cover every iteration of the loops")
            );
        }
        match ambiguous(&self.relation.and(range), &added)? {
            Some((name, _)) => Err(Diagnostic::error(self.place, format!("the map does not fix `{name}`"))
                .hint("each iteration must have exactly one image; add an equation or a bound")),
            None => Ok(()),
        }
    }

    /// The old inames in terms of the new.
    fn inverse(&self, range: &Set) -> Result<Vec<(Name, Aff)>> {
        self.check_function(range)?;
        let (dropped, bounded) = (Self::only_in(&self.old, &self.new), self.relation.and(range));
        if let Some((name, point)) = ambiguous(&bounded, &dropped)? {
            let message = format!(
                "the map is not one to one: iterations with different `{name}` both go to {}",
                show(&point, &self.new)
            );
            return Err(Diagnostic::error(self.place, message));
        }
        let solve = |name: &Name| {
            let others = Self::only_in(&dropped, std::slice::from_ref(name));
            let value = match self.new.contains(name) {
                true => Some(Aff::var(name)),
                false => match self.relation.solve_for(name, &others)? {
                    None => bounded.solve_for(name, &others)?,
                    found => found,
                },
            };
            let message = || format!("`{name}` is no affine function of the new inames");
            Ok((*name, value.ok_or_else(|| Diagnostic::error(self.place, message()))?))
        };
        self.old.iter().map(solve).collect()
    }
}

/// One of `vars` that the other variables of `set` do not fix, and a point at which they do not.
fn ambiguous(set: &Set, vars: &[Name]) -> Result<Option<(Name, Point)>> {
    let twin = |name: &Name| Aff::var(Name::new(format!("{name}'")));
    let both = set.and(&set.substitute(&|name| vars.contains(name).then(|| twin(name))));
    for name in vars {
        if let Some(point) =
            both.clone().with(Constraint::lt(Aff::var(name), twin(name))).sample(&set.vars())?
        {
            return Ok(Some((*name, point)));
        }
    }
    Ok(None)
}

fn show(point: &Point, names: &[Name]) -> String {
    let values = names.iter().map(|name| format!("{name}={}", point.get(name).copied().unwrap_or(0)));
    format!("({})", values.collect::<Vec<_>>().join(", "))
}
