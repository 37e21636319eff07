//! The functions and classes of `loopy.statistics`.

mod count;
mod key;
mod map;

use std::rc::Rc;

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, budget};
use ir::kernel::Kernel;
use ir::tally::{Counted, Question, Tally, Topic};

use self::count::{Count, Footprint, Sizes};
pub use self::key::GRANULARITIES;
use self::key::Key;
use self::map::CountMap;
use super::Value;
use super::arguments::{Arguments, ParameterList};
use super::described::Described;
use super::evaluator::Evaluator;
use super::operators::truth;
use super::support::{self, Support};

/// What does the counting, which this crate may not know.
pub type Counter = fn(&Kernel, &Question) -> Result<Vec<Tally>>;

/// The most that one call is charged of the evaluator's own work, so that a few hard ones do not end the script.
const MAX_CHARGE: usize = 400_000;
/// The subgroup size that loopy guesses, which is that of most GPUs.
const USUAL_SUBGROUP: u32 = 32;

/// A script that counts, for a line that uses `knl`.
macro_rules! example {
    ($line:literal) => {
        concat!(
            "knl = lp.make_kernel(\"{[i, j]: 0 <= j <= i < n}\", \"y[i] = sum(j, a[i, j]*x[j])\")\n",
            $line
        )
    };
}

pub const FUNCTIONS: &[Described] = &[
    Described {
        name: "lp.get_op_map",
        group: "Statistics",
        parameters: "program, count_redundant_work=False, count_within_subscripts=True, subgroup_size=None, \
            entrypoint=None, within=None",
        help: "Counts operations by type and name, once for each subgroup, as formulas in the sizes.",
        example: example!("print(lp.get_op_map(knl, subgroup_size=32).eval_and_sum({\"n\": 100}))"),
    },
    Described {
        name: "lp.get_mem_access_map",
        group: "Statistics",
        parameters: "program, count_redundant_work=False, subgroup_size=None, entrypoint=None, within=None",
        help: "Counts the accesses of global and local memory, by array, direction and strides.",
        example: example!("print(lp.get_mem_access_map(knl).to_bytes().group_by(\"direction\"))"),
    },
    Described {
        name: "lp.get_synchronization_map",
        group: "Statistics",
        parameters: "program, subgroup_size=None, entrypoint=None",
        help: "Counts the launches, and the barriers that a work-item meets in loopy's code.",
        example: example!("print(lp.get_synchronization_map(knl))"),
    },
    Described {
        name: "lp.gather_access_footprints",
        group: "Statistics",
        parameters: "program, ignore_uncountable=False, entrypoint=None",
        help: "Gives the set of the elements that are read, and of those that are written, for each array.",
        example: example!("print(lp.gather_access_footprints(knl)[\"a\", \"read\"])"),
    },
    Described {
        name: "lp.gather_access_footprint_bytes",
        group: "Statistics",
        parameters: "program, ignore_uncountable=False",
        help: "Gives the bytes of each footprint.",
        example: example!("print(lp.gather_access_footprint_bytes(knl)[\"a\", \"read\"])"),
    },
];

/// Whether [`call`] takes this name of loopy's.
pub fn has(name: &str) -> bool {
    FUNCTIONS.iter().any(|it| it.is("lp", name)) || support::of(name) == Some(Support::Statistics)
}

impl Evaluator<'_> {
    /// A call of a name that [`has`] accepts. A failure is a warning, since the kernel seldom depends on it.
    pub fn count(&mut self, name: &str, arguments: &Arguments) -> Result<Value> {
        let span = arguments.span;
        arguments.all().flat_map(Value::steps).for_each(|step| self.read(step));
        arguments.all().try_for_each(|value| value.known().map(drop))?;
        let extensions = self.extensions(span)?;
        let (result, cost) =
            budget::metered(|| (extensions.statistics)(self, name, arguments, extensions.counter));
        // So a loop that only counts is given up before it has spent what the later steps need.
        self.budget.spend((cost.work as usize / 32).min(MAX_CHARGE), span)?;
        result.map_err(|error| error.or_at(span)).inspect_err(|error| {
            self.notes.extend(self.doubt.is_none().then(|| error.clone().softened()));
        })
    }
}

pub fn call(evaluator: &mut Evaluator, name: &str, arguments: &Arguments, counter: Counter) -> Result<Value> {
    let span = arguments.span;
    if let Some(function) = FUNCTIONS.iter().find(|it| it.is("lp", name)) {
        let parameters = function.parameters.split(", ").filter_map(|it| it.split('=').next());
        return ask(name, &Given::new(name, parameters, arguments)?, counter);
    }
    match name {
        "ToCountMap" | "ToCountPolynomialMap" => {
            let entries = arguments.optional(usize::from(name != "ToCountMap"), "count_map");
            CountMap::given(entries, &evaluator.budget)?.at(span)
        }
        "count" => {
            let set = arguments.get(1)?;
            set.downcast::<Footprint>().ok_or_else(|| set.expected("a footprint"))?.count(span)
        }
        "stringify_stats_mapping" => {
            let map = arguments.get(0)?;
            let entries = map.behaving_dict().unwrap_or_else(|| map.clone()).entries()?;
            Ok(Value::string(&(map::lines(&entries)? + "\n"), span))
        }
        _ => Ok(Value::behaving(Key::new(name, arguments)?, span)),
    }
}

/// A call's arguments by the names of their parameters. One that is `None` counts as not given.
struct Given<'a> {
    signature: ParameterList<'a>,
    values: Vec<Option<Value>>,
    span: base::Span,
}

impl<'a> Given<'a> {
    fn new(
        function: &'a str,
        names: impl Iterator<Item = &'static str>,
        arguments: &Arguments,
    ) -> Result<Self> {
        let signature = ParameterList { function, parameters: names.map(|name| (name as &str, 0)).collect() };
        Ok(Self { values: signature.bind(arguments)?.values, signature, span: arguments.span })
    }

    fn get(&self, name: &str) -> Option<&Value> {
        let at = self.signature.parameters.iter().position(|(own, _)| *own == name)?;
        self.values[at].as_ref().filter(|value| !value.is_none())
    }

    fn question(&self, topic: Topic) -> Result<Question> {
        let flag = |name, default| self.get(name).map_or(Ok(default), truth);
        let subgroup_size = match self.get("subgroup_size").filter(|size| size.as_str() != Some("guess")) {
            Some(size) => {
                size.int().ok().and_then(|it| u32::try_from(it).ok()).filter(|it| *it > 0).ok_or_else(
                    || {
                        size.known()
                            .err()
                            .unwrap_or(Diagnostic::error(size.span, "give a positive integer, or \"guess\""))
                    },
                )?
            }
            None => USUAL_SUBGROUP,
        };
        Ok(Question {
            topic,
            is_redundant: flag("count_redundant_work", false)?,
            within_subscripts: flag("count_within_subscripts", true)?,
            subgroup_size,
            within: self.get("within").map(Value::read).transpose()?,
            ignores_uncountable: flag("ignore_uncountable", false)?,
        })
    }

    /// The entry point, with the callees that it may call.
    fn kernel(&self) -> Result<Kernel> {
        let program = self.get("program").ok_or_else(|| self.signature.missing("program", self.span))?;
        let chosen = self.get("entrypoint").map(|name| program.kernel()?.select(name)).transpose()?;
        let made = chosen.as_ref().unwrap_or(program).kernel()?;
        let others = made.unit.callees.iter().filter(|callee| callee.name != made.kernel().name);
        Ok(Kernel { callees: others.cloned().collect(), ..made.kernel().clone() })
    }
}

fn ask(function: &str, given: &Given, counter: Counter) -> Result<Value> {
    let topic = match function {
        "get_op_map" => Topic::Operations,
        "get_mem_access_map" => Topic::Accesses,
        "get_synchronization_map" => Topic::Synchronization,
        "gather_access_footprints" => Topic::Footprints,
        _ => Topic::FootprintBytes,
    };
    let (kernel, question, span) = (given.kernel()?, given.question(topic)?, given.span);
    let tallies = budget::part(|| budget::check().and_then(|()| counter(&kernel, &question)))?;
    let mut names: Vec<Name> = Vec::from_iter(ir::typed::sizes(&kernel));
    names.retain(|name| kernel.variable(name).is_some_and(|it| it.is_value()));
    // A temporary that bounds a loop stands in a count as if it were a size.
    names.extend(tallies.iter().flat_map(|tally| tally.count.vars()));
    names.order_by(Ord::cmp);
    names.dedup();
    let sizes = Rc::new(Sizes { names, assumptions: kernel.assumptions });
    let (mut footprints, mut map) = (Vec::new(), CountMap::of(sizes.clone()));
    for Tally { kind, kernel, count } in tallies {
        let count = Value::behaving(Count { formula: count, sizes: sizes.clone() }, span);
        let Counted::Footprint { variable, is_write, axes, elements } = kind else {
            map.entries.extend(Key::counted(kind, kernel).map(|key| (key, count)));
            continue;
        };
        let key =
            [variable.as_str(), if is_write { "write" } else { "read" }].map(|it| Value::string(it, span));
        let footprint = || Value::behaving(Footprint { axes, elements, sizes: sizes.clone() }, span);
        footprints.push((
            Value::tuple(key.into(), span),
            if topic == Topic::Footprints { footprint() } else { count },
        ));
    }
    if matches!(topic, Topic::Footprints | Topic::FootprintBytes) {
        Ok(Value::dict(footprints, span))
    } else {
        map.at(span)
    }
}
