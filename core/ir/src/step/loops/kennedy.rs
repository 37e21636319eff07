//! Greedy loop fusion, after Kennedy and McKinley, "Maximizing loop parallelism and improving data
//! locality via loop fusion and distribution" (1993).

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};

use super::fusion_blocker::fusion_blocker;
use super::rename::same_range;
use crate::kernel::{Kernel, Statement};
use crate::notation::Named;
use crate::step::{Call, Datum, DatumKind, Declared, Names, Query};

parameters! {
    pub struct GetKennedyUnweightedFusionCandidates {
        kernel: Kernel,
        candidates: Names,
        *,
        prefix: Named = Name::new("ifused").into(),
    }
}

impl Declared for GetKennedyUnweightedFusionCandidates {
    const NAME: &str = "lp.get_kennedy_unweighted_fusion_candidates";
    const HELP: &str = "Sorts the loops `candidates` into groups that can be fused, by Kennedy's greedy \
        algorithm, and returns a dict for `rename_inames_in_batch`. Two loops stay apart if fusion would \
        turn a dependence round, if something else must run between them, or if their bounds or the loops \
        around them differ. A note gives the reason for each pair that stays apart.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", """
    a[i] = 2*x[i]
    b[j] = a[j] + 1
    c[k] = b[n - 1 - k]
    """)
groups = lp.get_kennedy_unweighted_fusion_candidates(knl, ["i", "j", "k"])
knl = lp.rename_inames_in_batch(knl, groups)
"#;
}

impl Query for GetKennedyUnweightedFusionCandidates {
    fn answer(&self, kernel: &Kernel, call: &mut Call) -> Result<Datum> {
        let graph = Graph::new(kernel);
        let mut groups: Vec<Vec<Name>> = Vec::new();
        let candidates = graph.in_order(self.candidates.inames(kernel)?, self.candidates.span)?;
        for candidate in &candidates {
            let mut home = None;
            for (at, group) in groups.iter().enumerate() {
                let Some((other, reason)) = graph.obstacle(group, candidate, &groups)? else {
                    home = Some(at);
                    break;
                };
                call.report(Diagnostic::note(
                    call.span,
                    format!("`{other}` and `{candidate}` stay apart: {reason}"),
                ));
            }
            match home {
                Some(at) => groups[at].push(*candidate),
                None => groups.push(vec![*candidate]),
            }
        }

        let mut names: Vec<Name> = Vec::new();

        let entries = groups.iter().map(|group| {
            let name = Name::fresh(&self.prefix.name, |name| {
                kernel.is_taken(name) || names.iter().any(|other| other == name)
            });
            names.push(name);
            (name.into(), Datum::list(group.iter().copied()))
        });
        Ok(DatumKind::Dict(entries.collect()).into())
    }
}

/// The statements, and which of them must run before which.
struct Graph<'a> {
    kernel: &'a Kernel,
    precedes: Vec<Vec<bool>>,
}

impl<'a> Graph<'a> {
    fn new(kernel: &'a Kernel) -> Self {
        let statements = &kernel.statements;
        let reads: Vec<_> = statements.iter().map(|statement| kernel.reads(statement)).collect();
        let disturbs = |a: usize, b: usize| {
            let mut written = statements[a].targets().iter().filter_map(|target| target.variable());
            written.any(|name| reads[b].contains(name) || statements[b].writes(name))
        };
        let depends = |a: usize, b: usize| kernel.depends_on(&statements[b], &statements[a].id);
        // Where no dependency orders two statements, the text does.
        let precedes =
            |a, b| depends(a, b) || (a < b && (disturbs(a, b) || disturbs(b, a)) && !depends(b, a));
        let all = || 0..statements.len();
        Graph { kernel, precedes: all().map(|a| all().map(|b| precedes(a, b)).collect()).collect() }
    }

    fn body<'b>(&'b self, iname: &'b Name) -> impl Iterator<Item = (usize, &'a Statement)> + 'b {
        self.kernel.statements.iter().enumerate().filter(|(_, statement)| statement.inames.contains(iname))
    }

    /// The loops in an order in which they can run.
    fn in_order(&self, mut loops: Vec<Name>, place: Span) -> Result<Vec<Name>> {
        for statement in &self.kernel.statements {
            let inames = self.kernel.all_inames(statement);
            if let [outer, inner, ..] =
                inames.iter().filter(|iname| loops.contains(iname)).collect::<Vec<_>>()[..]
            {
                return Err(Diagnostic::error(
                    place,
                    format!("`{inner}` is nested in `{outer}`, so the two cannot be fused"),
                )
                .hint("list the loops of one level at a time, outermost first"));
            }
        }
        loops.order_by_key(|iname| self.body(iname).next().map_or(usize::MAX, |(at, _)| at));
        let mut ordered = Vec::new();
        while !loops.is_empty() {
            let waits_for = |a: &Name, b: &Name| {
                a != b && self.body(a).any(|(a, _)| self.body(b).any(|(b, _)| self.precedes[b][a]))
            };
            let ready = loops.iter().position(|iname| !loops.iter().any(|other| waits_for(iname, other)));
            ordered.push(loops.remove(ready.unwrap_or(0)));
        }
        Ok(ordered)
    }

    /// A loop of `group` with which `candidate` cannot be fused, and why.
    fn obstacle(
        &self,
        group: &[Name],
        candidate: &Name,
        groups: &[Vec<Name>],
    ) -> Result<Option<(Name, String)>> {
        for member in group {
            for (a, earlier) in self.body(member) {
                for (_, later) in self.body(candidate).filter(|(b, _)| self.precedes[a][*b]) {
                    if let Some(dependence) =
                        fusion_blocker(self.kernel, (earlier, member), (later, candidate))?
                    {
                        return Ok(Some((*member, format!("fusion would turn round {dependence}"))));
                    }
                }
            }
        }
        let first = &group[0];
        let reason = if self.body(first).next().is_none() || self.body(candidate).next().is_none() {
            Some("no statement runs directly in one of them".to_owned())
        } else if self.around(first) != self.around(candidate) {
            Some("they are inside different loops".to_owned())
        } else if !same_range(self.kernel, first, candidate)? {
            Some("their bounds differ".to_owned())
        } else {
            self.between(group, candidate, groups)
                .map(|statement| format!("`{}` must run between them", statement.id))
        };
        Ok(reason.map(|reason| (*first, reason)))
    }

    /// The loops that must stay outside `iname`: those that hold more than it does, and those that
    /// stand before it in a nest that may carry a dependence.
    fn around(&self, iname: &Name) -> Vec<Name> {
        let Some((_, first)) = self.body(iname).next() else { return Vec::new() };
        let carries = self.body(iname).any(|(_, reader)| {
            let is_updated = |name: &Name| self.body(iname).any(|(_, writer)| writer.writes(name));
            let is_argument =
                |name: &Name| self.kernel.variable(name).is_some_and(|it| it.temporary().is_none());
            self.kernel.reads(reader).iter().any(|name| is_argument(name) && is_updated(name))
        });
        let before: Vec<&Name> = first.inames.iter().take_while(|other| *other != iname).collect();
        let holds_all =
            |other: &&Name| self.body(iname).all(|(_, statement)| statement.inames.contains(other));
        let is_outside = |other: &&Name| {
            self.body(other).count() > self.body(iname).count() || (carries && before.contains(other))
        };
        first.inames.iter().filter(holds_all).filter(is_outside).cloned().collect()
    }

    /// A statement that follows one of the loops to be fused and precedes one. Statements that share a
    /// loop, or whose loops have been grouped, go together.
    fn between(&self, group: &[Name], candidate: &Name, groups: &[Vec<Name>]) -> Option<&Statement> {
        let (statements, around) = (&self.kernel.statements, self.around(candidate));
        let runs_in =
            |at: usize, loops: &[Name]| statements[at].inames.iter().any(|iname| loops.contains(iname));
        let together = |a: usize, b: usize| {
            statements[a]
                .inames
                .iter()
                .any(|iname| !around.contains(iname) && statements[b].inames.contains(iname))
                || groups.iter().any(|group| runs_in(a, group) && runs_in(b, group))
        };
        let (inside, mut outside): (Vec<usize>, Vec<usize>) = (0..statements.len())
            .partition(|&at| runs_in(at, group) || statements[at].inames.contains(candidate));
        let mut pending = inside.clone();
        while let Some(from) = pending.pop() {
            let is_outside = !inside.contains(&from);
            if is_outside && inside.iter().any(|&to| self.precedes[from][to]) {
                return Some(&statements[from]);
            }
            pending.extend(
                outside.extract_if(.., |to| self.precedes[from][*to] || (is_outside && together(from, *to))),
            );
        }
        None
    }
}
