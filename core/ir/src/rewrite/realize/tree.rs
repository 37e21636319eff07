//! Reductions across a work-group, as a tree in local memory.

use base::sets::{Aff, Constraint, Set};
use base::{Name, Result, Span};

use super::accumulator::{assign, combine, commutes};
use super::{Realizer, nested};
use crate::kernel::{Expr, Iname, Reduction, Space, Statement, Tag};
use crate::rewrite::axis_range::local_range;

/// Accumulators in local memory, with a cell for each work-item.
pub struct Cells {
    names: Vec<Name>,
    /// The position along the local axes other than the one that is combined.
    row: Vec<Expr>,
    /// The position of an iteration along the combined axis, and that axis's length.
    pub position: Aff,
    pub length: i64,
}

impl Cells {
    pub fn at(&self, position: Aff) -> Vec<Expr> {
        let indices: Vec<Expr> = self.row.iter().cloned().chain([Expr::from(&position)]).collect();
        self.names.iter().map(|name| Expr::element(name, indices.clone())).collect()
    }
}

impl Realizer<'_> {
    /// Each work-item along `lane` reduces its own share; then half of them take in the other half's
    /// results, until one is left. The scheduler puts barriers between the stages.
    pub fn across_group(
        &mut self,
        reduction: &Reduction,
        lane: &Name,
        span: Span,
        site: &mut Statement,
    ) -> Result<Vec<Expr>> {
        let reduction = &nested(reduction, lane, span)?;
        let cells = self.cells(reduction, lane, &site.domain.and(&reduction.domain), site, span)?;

        let (stage, item) = self.stage(lane, cells.length, site);
        let start = self.start(reduction, cells.at(item), stage);
        let mut last = self.accumulate(reduction, &cells.at(cells.position.clone()), &start, site)?;

        let levels = cells.length.unsigned_abs().next_power_of_two().trailing_zeros();
        for level in 0..levels {
            // Far cells pair up without bank conflicts, but only neighbours keep the order of the terms.
            let distance = 1 << if commutes(reduction.op) { levels - 1 - level } else { level };
            let (spacing, pairs) = match commutes(reduction.op) {
                true => (1, (cells.length - distance).min(distance)),
                false => (2 * distance, (cells.length + distance - 1) / (2 * distance)),
            };
            let (mut stage, item) = self.stage(lane, pairs, site);
            stage.depends_on = vec![last];
            stage.predicates.clear();
            let (left, right) = (cells.at(item.clone() * spacing), cells.at(item * spacing + distance));
            let action = assign(left.clone(), combine(reduction.op, &left, &right, true));
            last = self.combining(reduction, &format!("stage_{level}"), action, stage);
        }
        site.depend_on(&last);
        Ok(cells.at(0.into()))
    }

    /// Declares the accumulators for combining along `lane`, whose values are those in `domain`.
    pub fn cells(
        &mut self,
        reduction: &Reduction,
        lane: &Name,
        domain: &Set,
        site: &Statement,
        span: Span,
    ) -> Result<Cells> {
        let (mut row, mut lengths) = (Vec::new(), Vec::new());
        let groups: Vec<Name> = site
            .inames
            .iter()
            .filter(|iname| matches!(self.kernel.tag(iname), Tag::Group(_)))
            .cloned()
            .collect();
        for iname in site
            .inames
            .iter()
            .filter(|iname| *iname != lane && matches!(self.kernel.tag(iname), Tag::Local(_)))
        {
            let (base, length) = local_range(self.kernel, iname, &site.domain, &groups)?;
            row.push(Expr::from(&(Aff::var(iname) - base)));
            lengths.push(Expr::int(length));
        }
        let (base, length) = local_range(self.kernel, lane, domain, &groups)?;
        lengths.push(Expr::int(length));
        let names = self.accumulators(reduction, "acc", lengths, Some(Space::Local), span)?;
        Ok(Cells { names, row, position: Aff::var(lane) - base, length })
    }

    /// The site with a new iname on `lane`'s axis, for the first `count` work-items.
    fn stage(&mut self, lane: &Name, count: i64, site: &Statement) -> (Statement, Aff) {
        let name = self.kernel.fresh_name(&format!("red_{lane}"));
        let iname = Iname::new(name, self.kernel.tag(lane), site.span);
        self.kernel.inames.push(iname);
        let item = Aff::var(name);
        let mut stage = site.clone();
        stage.domain = stage.domain.with(Constraint::ge(&item, 0)).with(Constraint::lt(&item, count));
        stage.origin.point.push((*lane, Expr::var(name)));
        stage.inames.push(name);
        (stage, item)
    }
}
