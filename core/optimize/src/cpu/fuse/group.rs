//! Which nests to fuse, on which of their loops, and how far each trails the first.

use std::rc::Rc;

use base::Name;

use crate::cpu::data::{footprint, has_parallel_loop, is_scratch, reach, walkers, widest};
use crate::draft::{Draft, Stop, Tried};
use crate::goal::Processor;
use crate::survey::{Distance, Level, Link, Survey, Task};

/// A nest that does more than this with each element is bound by its arithmetic, and better tiled by itself.
const MAX_WORK: f64 = 32.0;
/// The most rows by which a nest may trail the first, and the most nests in a group.
const MAX_SHIFT: i64 = 32;
const MAX_NESTS: usize = 12;

pub struct Group<'a> {
    /// How many loops lie around it.
    pub depth: usize,
    pub streams: Vec<Stream<'a>>,
    /// The large arrays that several of them pass through.
    pub shared: Vec<Name>,
    /// No thread needs a loop inside it, since there is only one or they share a loop around it.
    pub is_alone: bool,
}

/// A nest that passes once through its data.
pub struct Stream<'a> {
    /// The statements in its row loop.
    pub tasks: Vec<&'a Task>,
    /// Its loops through its largest array. The first walks the rows, and the last along them.
    pub loops: Vec<Level>,
    pub shift: i64,
    /// The statements of its outermost loop that stay before and after it when the row loop moves out.
    pub before: Vec<&'a Task>,
    pub after: Vec<&'a Task>,
    /// What stands between it and the nest before, and moves in front of the group.
    pub hoisted: Vec<&'a Task>,
    /// Its large arrays, each with its step from row to row.
    arrays: Vec<(Name, i64)>,
}

enum Refusal {
    Dependence(Rc<Link>),
    Other,
}

impl<T: Into<Stop>> From<T> for Refusal {
    fn from(_: T) -> Self {
        Self::Other
    }
}

impl<'a> Stream<'a> {
    fn new(part: &[&'a Task], depth: usize, cache: f64) -> Option<Self> {
        let (main, touch) = widest(part, depth, |_| true)?;
        let loops = walkers(main, touch, depth);
        let row = *loops.first()?;
        let runs = |task: &Task| task.loops.iter().skip(depth).map(|level| level.trips).product::<f64>();
        let is_light = |task: &&Task| task.is_plain() && runs(task) <= MAX_WORK * reach(main, touch, depth);
        let (first, last) =
            (part.iter().position(|it| it.is_in(&row))?, part.iter().rposition(|it| it.is_in(&row))?);
        let tasks = part[first..=last].to_vec();
        let mut arrays = Vec::new();
        for (task, touch) in tasks.iter().flat_map(|task| task.touches.iter().map(move |touch| (task, touch)))
        {
            let is_large = reach(task, touch, depth) * touch.bytes as f64 > cache / 2.0;
            let walks_rows = walkers(task, touch, depth).first().is_some_and(|it| it.entry == row.entry);
            let stride = touch.stride(row.iname).filter(|_| is_large && walks_rows);
            arrays.extend(stride.map(|stride| (touch.variable, stride)));
        }
        let (before, after) = (part[..first].to_vec(), part[last + 1..].to_vec());
        let stream = Self { tasks, loops, shift: 0, before, after, hoisted: Vec::new(), arrays };
        part.iter().all(is_light).then_some(stream)
    }

    pub fn row(&self) -> Name {
        self.loops[0].iname
    }

    /// The loops of the nest that lie outside its row loop.
    pub fn outside(&self, depth: usize) -> &[Level] {
        let loops = &self.tasks[0].loops;
        &loops[depth..self.tasks[0].depth_of(self.row()).unwrap_or(depth)]
    }

    pub fn holds(&self, statement: usize) -> bool {
        self.tasks.iter().any(|task| task.index == statement)
    }

    fn shared_with(&self, other: &Stream) -> Vec<Name> {
        self.arrays.iter().filter(|it| other.arrays.contains(it)).map(|(array, _)| *array).collect()
    }

    /// Refuses a nest whose row loop cannot become its outermost.
    fn check_turn(&self, survey: &Survey, depth: usize) -> Result<(), Refusal> {
        let outside = depth..depth + self.outside(depth).len();
        if outside.is_empty() {
            return Ok(());
        }
        let whole = [&self.before[..], &self.tasks, &self.after].concat();
        let order = |end: usize| {
            usize::from(self.holds(end)) + 2 * self.after.iter().filter(|it| it.index == end).count()
        };
        for link in survey.links(&whole)?.into_iter().filter(|link| outside.contains(&link.depth())) {
            let [source, sink] = link.ends();
            if order(source) > order(sink) || link.distance(self.row()).is_some_and(|it| it.min < 0) {
                // A scalar that is used again is in the way only until it is expanded.
                return Err(if link.is_reuse { Refusal::Other } else { Refusal::Dependence(link) });
            }
        }
        Ok(())
    }
}

impl<'a> Group<'a> {
    /// The longest group that starts with the first of these parts, and in which each nest is tied to another by an array.
    pub fn gather(
        draft: &mut Draft,
        survey: &Survey,
        processor: Processor,
        parts: &[Vec<&'a Task>],
        depth: usize,
    ) -> Tried<Self> {
        let cache = f64::from(processor.caches[1]);
        let is_free =
            |part: &&Vec<&Task>| part.iter().flat_map(|it| &it.loops).all(|it| !draft.is_pinned(it.iname));
        let parts = Vec::from_iter(parts.iter().take(MAX_NESTS).take_while(is_free));
        let mut streams = Vec::from_iter(parts.iter().map(|part| Stream::new(part, depth, cache)));
        let first = streams.first_mut().and_then(Option::take).ok_or(Stop)?;
        if streams.iter().flatten().all(|other| first.shared_with(other).is_empty()) {
            return Err(Stop);
        }
        first.check_turn(survey, depth).map_err(|_| Stop)?;
        let is_alone = processor.threads == 1 || has_parallel_loop(survey, first.tasks[0], 0..depth)?;
        let mut group = Self { depth, streams: vec![first], shared: Vec::new(), is_alone };

        let mut hoisted = Vec::new();
        for (part, stream) in parts.iter().zip(streams).skip(1) {
            let is_large = stream.as_ref().is_some_and(|it| !it.arrays.is_empty());
            if !is_large && group.ties(survey, part)?.is_empty() {
                hoisted.extend(part.iter());
                continue;
            }
            let Some(mut stream) = stream else { break };
            let fit = group.fit(survey, &mut stream);
            if let Err(Refusal::Dependence(link)) = &fit
                && let Some(array) = group.streams.iter().flat_map(|it| it.shared_with(&stream)).next()
            {
                let (own, other) = (group.streams[0].row(), stream.row());
                draft.note(format!(
                    "`{own}` and `{other}` both pass through `{array}`, but are not fused: {link}."
                ));
            }
            if fit.is_err() {
                break;
            }
            stream.hoisted = std::mem::take(&mut hoisted);
            group.streams.push(stream);
        }
        group.trimmed(cache)
    }

    pub fn tasks(&self) -> Vec<&'a Task> {
        self.streams.iter().flat_map(|stream| stream.tasks.iter().copied()).collect()
    }

    /// The dependences from the group to later statements, within one iteration of the loops around it.
    fn ties(&self, survey: &Survey, later: &[&Task]) -> Tried<Vec<Rc<Link>>> {
        let is_later = |end: usize| later.iter().any(|task| task.index == end);
        let mut links = survey.links(&[&self.tasks()[..], later].concat())?;
        links.retain(|link| link.carrier.is_none() && link.ends().map(is_later) == [false, true]);
        Ok(links)
    }

    /// How far the sink of a dependence lies after its source, along the loops of their nests at this position.
    pub fn distance(&self, link: &Link, sink: &Stream, at: usize) -> Option<(&Stream<'a>, Distance)> {
        let source = self.streams.iter().find(|stream| stream.holds(link.source.statement))?;
        let (from, to) = (source.loops.get(at)?.iname, sink.loops.get(at)?.iname);
        Some((source, link.range(&(link.sink.var(to) - link.source.var(from)))))
    }

    /// The dependences between the group and another nest that a fusion must respect.
    pub fn binding(&self, survey: &Survey, stream: &Stream) -> Tried<Vec<Rc<Link>>> {
        let mut links = self.ties(survey, &stream.tasks)?;
        let nests = || self.streams.iter().map(|it| &it.tasks[..]).chain([&stream.tasks[..]]);
        links.retain(|link| !is_scratch(link.variable, nests()));
        Ok(links)
    }

    /// Finds the shift with which a nest can join.
    fn fit(&self, survey: &Survey, stream: &mut Stream) -> Result<(), Refusal> {
        let lengths = [self.streams[0].loops[0].trips, stream.loops[0].trips];
        let is_closed = self.streams.iter().any(|it| !it.after.is_empty());
        if is_closed || lengths[0] > 1.5 * lengths[1] || lengths[1] > 1.5 * lengths[0] {
            return Err(Refusal::Other);
        }
        stream.check_turn(survey, self.depth)?;
        if !stream.before.is_empty() && !self.ties(survey, &stream.before)?.is_empty() {
            return Err(Refusal::Other);
        }
        let mut latest = 0;
        for link in self.binding(survey, stream)? {
            let (source, distance) = self.distance(&link, stream, 0).ok_or(Stop)?;
            if distance.min < source.shift - MAX_SHIFT {
                return Err(Refusal::Dependence(link));
            }
            stream.shift = stream.shift.max(source.shift - distance.min);
            latest = latest.max(distance.max);
        }
        // The threads need a loop that is parallel in all the nests, unless none of them has one to lose.
        if !self.is_alone {
            let (mut is_parallel, mut had_one) = (stream.shift == 0 && latest == 0, false);
            for own in self.streams.iter().chain([&*stream]) {
                let task = own.tasks.iter().max_by_key(|task| task.loops.len()).ok_or(Stop)?;
                is_parallel &= survey.obstacle(&own.loops[0])?.is_none();
                had_one |= has_parallel_loop(survey, task, self.depth..task.loops.len())?;
            }
            if had_one && !is_parallel {
                return Err(Refusal::Other);
            }
        }
        Ok(())
    }

    /// Cuts the group at the first gap that no shared array crosses. Stops if what is left fits in the cache.
    fn trimmed(mut self, cache: f64) -> Tried<Self> {
        let (mut count, mut at) = (1, 0);
        while at < count {
            for (later, other) in self.streams.iter().enumerate().skip(at + 1) {
                for array in self.streams[at].shared_with(other) {
                    count = count.max(later + 1);
                    self.shared.extend((!self.shared.contains(&array)).then_some(array));
                }
            }
            at += 1;
        }
        self.streams.truncate(count);
        let bytes = footprint(&self.tasks(), self.depth);
        if count > 1 && bytes > 1.5 * cache { Ok(self) } else { Err(Stop) }
    }
}
