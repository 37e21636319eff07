//! Lamport's hyperplane method, for a nest in which every loop carries a dependence.

use base::Name;
use base::sets::{Aff, Constraint};
use check::End;
use ir::notation::Match;
use ir::step::{AffineMapInames, Condition, PrioritizeLoops, RenameIname, SplitIname};

use super::launch::{Launch, chain, launch_time, nests, own_loops};
use super::statements;
use crate::draft::{Draft, Tried};
use crate::rewrite::{expand_temporaries, listed};
use crate::survey::{Level, Link, Survey, Task};

/// The most loops in one wavefront, and the steepest slant.
const MAX_LOOPS: usize = 4;
const MAX_SLANT: i64 = 16;

pub struct Wavefront<'a> {
    survey: &'a Survey,
    main: &'a Task,
    /// The loops, each with its coefficient. That of the last is 1.
    band: Vec<(Level, i64)>,
    /// What stands in the last loop but one.
    parts: Vec<Part<'a>>,
    /// The temporaries that the iterations of a wave would share.
    reused: Vec<Name>,
    /// About how many nanoseconds all the waves take.
    pub time: f64,
}

/// Tasks, and where they run along the band's last loop.
struct Part<'a> {
    tasks: Vec<&'a Task>,
    place: Place,
}

enum Place {
    /// In this loop, which becomes part of that one.
    Loop(Name),
    /// All in this one iteration of it.
    At(Aff),
}

impl<'a> Wavefront<'a> {
    /// Those over the first two, three and more loops of the launch.
    pub fn find(launch: &Launch<'a>) -> Vec<Self> {
        let loops = &launch.serial;
        let is_shared = |level: &&Level| launch.tasks.iter().all(|task| task.is_in(level));
        let most = (loops.iter().take_while(is_shared).count() + 1).min(loops.len()).min(MAX_LOOPS);
        (2..=most).filter_map(|count| Self::over(launch, &loops[..count])).collect()
    }

    fn over(launch: &Launch<'a>, loops: &[Level]) -> Option<Self> {
        let (last, outer) = loops.split_last()?;
        let around: Vec<Name> = launch.host.iter().copied().chain(outer.iter().map(|it| it.iname)).collect();
        let parts = line_up(launch, &around, last)?;

        let band = vec![(*last, 1)];
        let mut waves =
            Self { survey: launch.survey, main: launch.main, band, parts, reused: Vec::new(), time: 0.0 };
        for level in outer.iter().rev() {
            let carried = || launch.links.iter().filter(|link| link.carrier == Some(level.iname));
            let is_forward =
                |link: &Link, slant| link.is_reuse || waves.advance(link, level, slant) >= Some(1);
            let slant = (1..=MAX_SLANT).find(|&slant| carried().all(|link| is_forward(link, slant)))?;
            waves.band.insert(0, (*level, slant));
            for reuse in carried().filter(|link| link.is_reuse) {
                let lasts =
                    |link: &Link| link.variable == reuse.variable && !link.is_reuse && waves.spans(link);
                if launch.links.iter().any(|link| lasts(link)) {
                    waves.reused.push(reuse.variable);
                }
            }
        }
        let count: f64 = waves.band.iter().map(|(level, slant)| level.trips * *slant as f64).sum();
        let of_part = |part: &Part| match part.place {
            Place::Loop(iname) => chain(&part.tasks, &[&around[..], &[iname]].concat()),
            Place::At(_) => chain(&part.tasks, &around),
        };
        waves.time = count * launch_time(launch.runs() / count, waves.parts.iter().map(of_part).sum());
        Some(waves)
    }

    /// Where one end of a link lies along the last loop.
    fn position(&self, end: &End) -> Option<Aff> {
        let part = self.parts.iter().find(|part| part.tasks.iter().any(|it| it.index == end.statement))?;
        Some(match &part.place {
            Place::Loop(iname) => end.var(*iname),
            Place::At(value) => value.substitute(&|name| part.tasks[0].level(*name).map(|_| end.var(*name))),
        })
    }

    /// Whether a link may lead from one iteration of the last loop to another.
    fn spans(&self, link: &Link) -> bool {
        let (source, sink) = (self.position(&link.source), self.position(&link.sink));
        source.zip(sink).is_none_or(|(source, sink)| link.range(&(sink - source)).max > 0)
    }

    /// The fewest waves from a link's source to its sink, if `level` gets this coefficient.
    fn advance(&self, link: &Link, level: &Level, slant: i64) -> Option<i64> {
        let step = |level: &Level| link.sink.var(level.iname) - link.source.var(level.iname);
        let first = step(level) * slant + self.position(&link.sink)? - self.position(&link.source)?;
        let inner = self.band.iter().rev().skip(1);
        Some(link.range(&inner.fold(first, |sum, (level, slant)| sum + step(level) * *slant)).min)
    }

    /// Gives the loop over the waves.
    pub fn apply(&self, draft: &mut Draft) -> Tried<Name> {
        let mut outer: Vec<Name> = self.band.iter().map(|(level, _)| level.iname).collect();
        let last = outer.remove(outer.len() - 1);
        let is_reused = |task: &&Task| task.writes().any(|touch| self.reused.contains(&touch.variable));
        expand_temporaries(draft, self.main.id, &outer, &|users| users.iter().any(is_reused))?;
        for part in &self.parts {
            self.move_into(draft, part, outer[outer.len() - 1], last)?;
        }
        let wave = draft.kernel().fresh_name("wave");
        let sum = self.band.iter().fold(Aff::from(0), |sum, (it, slant)| sum + Aff::var(it.iname) * *slant);
        let step = AffineMapInames::new(last, wave, vec![Condition::equation(&Aff::var(wave), &sum)]);
        draft.take(step, format!("Skew: every dependence leads to a greater `{sum}`."))?;
        let reason =
            format!("With `{wave}` outermost, the iterations of {} are independent.", listed(&outer));
        draft.take(PrioritizeLoops::new([&[wave], &outer[..]].concat()), reason).map(|()| wave)
    }

    /// Makes a part of the loop `around` one of the loop `last` inside it.
    fn move_into(&self, draft: &mut Draft, part: &Part, around: Name, last: Name) -> Tried {
        let own = match &part.place {
            Place::Loop(iname) => *iname,
            Place::At(value) => {
                let (once, own) = (draft.name(last, "once"), draft.name(last, "end"));
                let step = SplitIname {
                    outer_iname: Some(around.into()),
                    inner_iname: Some(once.into()),
                    within: Some(Match::ids(&statements(draft, self.survey, &part.tasks))),
                    ..SplitIname::new(around, 1)
                };
                draft.take(step, format!("What stands beside `{last}` gets a loop of one iteration."))?;
                let shift = Condition::equation(&Aff::var(own), &(Aff::var(once) + value));
                let reason = format!("Number that iteration `{value}`, next to the range of `{last}`.");
                draft.take(AffineMapInames::new(once, own, vec![shift]), reason)?;
                own
            }
        };
        if own == last {
            return Ok(());
        }
        let reason = format!("Fuse `{own}` with `{last}`, so that one wave can cross both.");
        draft.take(RenameIname { existing_ok: true, ..RenameIname::new(own, last) }, reason)
    }
}

/// Places all that stands inside the loops `around` along the loop `last`, in the order in which it runs.
fn line_up<'a>(launch: &Launch<'a>, around: &[Name], last: &Level) -> Option<Vec<Part<'a>>> {
    let all: Vec<&[&Task]> = nests(&launch.tasks, around).collect();
    let middle = all.iter().position(|nest| nest[0].is_in(last))?;
    let mut parts = vec![Part { tasks: all[middle].to_vec(), place: Place::Loop(last.iname) }];
    let (before, after) = (all[..middle].iter().rev().collect(), all[middle + 1..].iter().collect());
    let sides: [(Vec<&&[&Task]>, i64); 2] = [(before, -1), (after, 1)];
    for (side, direction) in sides.into_iter().filter(|(side, _)| !side.is_empty()) {
        let mut edge = beyond(all[middle], last.iname, around, direction)?;
        for nest in side {
            let continues = |level: &&Level| {
                let is_beyond = Constraint::ge((Aff::var(level.iname) - &edge) * direction, 0);
                nest.iter().all(|task| task.domain.implies(&is_beyond) == Ok(true))
            };
            let place = match own_loops(nest[0], around).next().filter(continues) {
                Some(level) => {
                    edge = beyond(nest, level.iname, around, direction)?;
                    Place::Loop(level.iname)
                }
                None => Place::At(edge.clone()),
            };
            match (parts.last_mut(), place) {
                (Some(Part { tasks, place: Place::At(old) }), Place::At(new)) if *old == new => {
                    tasks.extend(*nest)
                }
                (_, place) => parts.push(Part { tasks: nest.to_vec(), place }),
            }
        }
    }
    Some(parts)
}

/// The value next to one end of a loop, in terms of the loops `around` it.
fn beyond(tasks: &[&Task], iname: Name, around: &[Name], direction: i64) -> Option<Aff> {
    let pieces = tasks.iter().flat_map(|task| task.domain.pieces().iter().map(move |piece| (task, piece)));
    let mut ends = pieces.flat_map(|(task, piece)| {
        let bounds = piece.bounds(&iname);
        let is_outer = move |end: &Aff| own_loops(task, around).all(|level| !end.mentions(&level.iname));
        (if direction > 0 { bounds.upper } else { bounds.lower }).into_iter().filter(is_outer)
    });
    let holds = |end: &Aff| {
        let is_within = Constraint::le((Aff::var(iname) - end) * direction, 0);
        tasks.iter().all(|task| task.domain.implies(&is_within) == Ok(true))
    };
    Some(ends.find(holds)? + direction)
}
