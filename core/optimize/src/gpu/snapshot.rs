//! A copy of an array, for a loop that is sequential only because it overwrites what earlier iterations read.

use base::Name;
use ir::kernel::{DependenceKind, Expr, Space};
use ir::notation::Match;
use ir::step::{AddPrefetch, Indices};

use super::launch::{Launch, START, chain, launch_time, own_loops};
use super::statements;
use crate::draft::{Draft, Tried};
use crate::survey::Task;

pub struct Snapshot<'a> {
    iname: Name,
    array: Name,
    reader: &'a Task,
    /// Its loads that are overwritten later. They see only what the array held before the launch.
    loads: Vec<&'a Expr>,
    /// About how many nanoseconds the copy and the launch then take.
    pub time: f64,
}

impl<'a> Snapshot<'a> {
    pub fn find(launch: &Launch<'a>) -> Option<Self> {
        let (iname, first) = launch.obstacle.as_ref()?;
        let reader = *launch.tasks.iter().find(|task| task.index == first.source.statement)?;
        let mut loads: Vec<&Expr> = Vec::new();
        for link in launch.links.iter().filter(|link| link.carrier == Some(*iname) && !link.is_reuse) {
            let is_alike = link.variable == first.variable && link.source.statement == reader.index;
            let load = reader.touches.iter().find(|touch| touch.expr == link.source.expr);
            let load = &load.filter(|_| is_alike && link.is_exact && link.kind == DependenceKind::Anti)?.expr;
            loads.extend((!loads.contains(&load)).then_some(load));
        }
        let mut flows = launch.links.iter().filter(|link| link.kind == DependenceKind::Flow);
        let is_fed =
            flows.any(|link| link.sink.statement == reader.index && loads.contains(&&link.sink.expr));
        let mut around = launch.around();
        around.push(*iname);
        let time = START + launch_time(2.0 * launch.runs(), chain(&launch.tasks, &around));
        (!is_fed && !loads.is_empty()).then_some(Self {
            iname: *iname,
            array: first.variable,
            reader,
            loads,
            time,
        })
    }

    pub fn apply(&self, draft: &mut Draft, launch: &Launch) -> Tried {
        let Self { iname, array, .. } = self;
        let indices = |load: &&Expr| Some(Indices(load.as_element()?.1.to_vec()));
        let step = AddPrefetch {
            sweep_inames: Some(own_loops(self.reader, &launch.host).map(|level| level.iname).collect()),
            temporary_name: Some(draft.name(*array, "old").into()),
            temporary_address_space: Some(Space::Global),
            footprint_subscripts: self.loads.iter().map(indices).collect(),
            fetch_outer_inames: (!launch.host.is_empty()).then(|| launch.host.clone().into()),
            within: Some(Match::ids(&statements(draft, launch.survey, &[self.reader]))),
            ..AddPrefetch::new(*array)
        };
        draft
            .take(step, format!("Read a copy of `{array}`, so that `{iname}` may overwrite it in any order."))
    }
}
