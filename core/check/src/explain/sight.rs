//! A doubt about where two values come from, at one point.

use base::sets::{Basic, Point, Solved};

use crate::model::{CellAccess, Instance, Model};
use crate::prove::{Doubt, Gap, Shape, Value};

/// One way in which a value reaches a statement.
pub struct Sight<'a> {
    /// The statement's read, then the read of each statement that is looked through. There is at least one.
    pub reads: Vec<Instance<'a>>,
    /// What the last of those sees. With none it is an input, or was never written.
    pub write: Option<Instance<'a>>,
}

/// A read that draws on one thing in the earlier kernel, and on another in the later.
pub struct Difference<'a> {
    pub old: Sight<'a>,
    pub new: Sight<'a>,
    pub point: Point,
}

impl<'a> Sight<'a> {
    fn of(value: &Value<'a>) -> Option<Self> {
        let write = value.is_stored().then_some(value.at);
        let is_seen = !matches!(value.shape, Shape::Term(_)) && !value.reads.is_empty();
        is_seen.then(|| Self { reads: value.reads.clone(), write })
    }

    pub fn last_read(&self) -> &Instance<'a> {
        &self.reads[self.reads.len() - 1]
    }

    pub fn is_output(&self) -> bool {
        self.reads[0].site.is_output()
    }

    /// The first temporary that the value passes through, if any statement is looked through.
    pub fn copy(&self, model: &Model) -> Option<&'a CellAccess> {
        let mut reads = self.reads.iter().map(|read| read.access);
        reads.find(|access| model.is_scratch(access)).filter(|_| self.reads.len() > 1)
    }

    pub fn is_unwritten(&self, model: &Model) -> bool {
        self.write.is_none() && model.is_scratch(self.last_read().access)
    }
}

impl<'a> Difference<'a> {
    /// The doubt at its least sizes among `sizes`, if it is about sources. `model` is the earlier kernel's.
    pub fn of(doubt: &Doubt<'a>, model: &Model, sizes: &Basic) -> Solved<Option<Self>> {
        let ([Some(old), Some(new)], Gap::Sources) = (doubt.values.each_ref().map(Sight::of), doubt.gap)
        else {
            return Ok(None);
        };
        let instances = [&old, &new].into_iter().flat_map(|sight| sight.reads.iter().chain(&sight.write));
        let vars: Vec<_> = instances.flat_map(Instance::vars).collect();
        Ok(model.example(&doubt.set.and(&sizes.clone().into()), &vars)?.map(|point| Self { old, new, point }))
    }
}
