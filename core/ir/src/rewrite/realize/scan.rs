//! Scans: reductions whose range grows with a loop around them, so that each extends the one before.

use base::sets::{Aff, Constraint, Set};
use base::{Name, Result, Span};

use super::Realizer;
use super::accumulator::{assign, combine};
use crate::kernel::{Expr, Reduction, Space, Statement, Tag, Variable};

impl Realizer<'_> {
    /// Realises the reduction as a scan along `sweep`, or else along the innermost loop that allows one.
    pub fn scan(
        &mut self,
        reduction: &Reduction,
        sweep: Option<&Name>,
        span: Span,
        site: &mut Statement,
    ) -> Result<Option<Vec<Expr>>> {
        for iname in
            site.inames.clone().iter().rev().filter(|iname| sweep.is_none_or(|sweep| sweep == *iname))
        {
            let Some(domain) = self.new_terms(reduction, iname, site)? else { continue };
            // One term now serves every later iteration of the sweep, so it has no coordinate along it.
            let mut terms = site.clone();
            terms.origin.point.retain(|(_, value)| !self.kernel.free_names(value).contains(iname));
            let reduction = &Reduction { domain, ..reduction.clone() };
            let (results, last) = match self.kernel.tag(iname) {
                Tag::Local(_) => self.parallel_scan(reduction, iname, span, site, &terms)?,
                _ => self.running_scan(reduction, iname, span, &terms)?,
            };
            site.depend_on(&last);
            return Ok(Some(results));
        }
        Ok(None)
    }

    /// The terms that an iteration of `sweep` has and the one before it lacks, if this is a scan along it.
    fn new_terms(&self, reduction: &Reduction, sweep: &Name, site: &Statement) -> Result<Option<Set>> {
        let kernel = &*self.kernel;
        let tag = kernel.tag(sweep);
        let varies =
            reduction.args.iter().chain(&site.predicates).any(|expr| kernel.free_names(expr).contains(sweep));
        let parallel_terms = reduction.inames.iter().any(|iname| kernel.tag(iname).is_hardware());
        if varies
            || parallel_terms
            || tag.is_lane()
            || matches!(tag, Tag::Group(_))
            || !reduction.domain.mentions(sweep)
        {
            return Ok(None);
        }
        let back =
            |set: &Set, by: Aff| set.substitute(&|name| (name == sweep).then(|| Aff::var(sweep) - &by));
        let known = site.domain.and(&kernel.assumptions.clone().into());
        let gap = Aff::var("gap.");
        let has_earlier = known.and(&back(&site.domain, gap.clone())).with(Constraint::ge(gap, 1));
        let before = back(&site.domain.and(&reduction.domain), 1.into());
        if !has_earlier.is_subset(&back(&site.domain, 1.into()))?
            || !known.and(&before).is_subset(&reduction.domain)?
        {
            return Ok(None);
        }
        let new = site.domain.and(&reduction.domain).subtract(&before)?;
        Ok(Some(new.gist(&kernel.assumptions)?))
    }

    fn running_scan(
        &mut self,
        reduction: &Reduction,
        sweep: &Name,
        span: Span,
        terms: &Statement,
    ) -> Result<(Vec<Expr>, Name)> {
        let results: Vec<Expr> =
            self.accumulators(reduction, "acc", Vec::new(), None, span)?.iter().map(Expr::var).collect();
        let mut outside = terms.clone();
        outside.inames.retain(|iname| iname != sweep);
        outside.domain = outside.domain.project_out(std::slice::from_ref(sweep))?;
        let swept = Reduction {
            inames: [std::slice::from_ref(sweep), &reduction.inames].concat(),
            ..reduction.clone()
        };
        let start = self.start(&swept, results.clone(), outside);
        let update = self.accumulate(reduction, &results, &start, terms)?;
        Ok((results, update))
    }

    /// The scan of Hillis and Steele: at each stage a work-item takes in the result from twice as far back.
    fn parallel_scan(
        &mut self,
        reduction: &Reduction,
        sweep: &Name,
        span: Span,
        site: &Statement,
        terms: &Statement,
    ) -> Result<(Vec<Expr>, Name)> {
        let declared = self.kernel.variables.len();
        let cells = self.cells(reduction, sweep, &site.domain, site, span)?;
        let own = cells.at(cells.position.clone());
        let next: Vec<Expr> = self
            .accumulators(reduction, "next", Vec::new(), Some(Space::Private), span)?
            .iter()
            .map(Expr::var)
            .collect();
        let made = self.kernel.variables.iter_mut().skip(declared).filter_map(Variable::temporary_mut);
        made.for_each(|temporary| temporary.is_scan = true);
        let start = self.start(reduction, own.clone(), site.clone());
        let mut last = self.accumulate(reduction, &own, &start, terms)?;

        for level in (0..32).take_while(|level| 1 << level < cells.length) {
            let distance: i64 = 1 << level;
            let has_partner =
                site.domain.substitute(&|name| (name == sweep).then(|| Aff::var(sweep) - distance));
            let stage = |after| Statement {
                domain: site.domain.and(&has_partner),
                predicates: Vec::new(),
                depends_on: vec![after],
                ..site.clone()
            };
            let sum = combine(reduction.op, &cells.at(cells.position.clone() - distance), &own, true);
            last =
                self.combining(reduction, &format!("read_{level}"), assign(next.clone(), sum), stage(last));
            last = self.combining(
                reduction,
                &format!("write_{level}"),
                assign(own.clone(), next.clone()),
                stage(last),
            );
        }
        Ok((own, last))
    }
}
