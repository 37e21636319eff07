//! An access at one point, in the user's words.

use base::sets::{Aff, Point};

use ir::kernel::Expr;

use crate::model::{Instance, Model};
use crate::report::{Event, Values};

/// The clause as the start of a sentence, after the sizes if there are any.
pub fn opening(sizes: &Values, clause: String) -> String {
    match clause.split_once(' ') {
        _ if !sizes.is_empty() => format!("With {}, {clause}", listed(sizes, " = ", false)),
        Some(("iteration", rest)) => format!("Iteration {rest}"),
        Some(("the", rest)) => format!("The {rest}"),
        Some(("if", rest)) => format!("If {rest}"),
        _ => clause,
    }
}

/// The sizes of the models at `point`.
pub fn sizes(models: &[&Model], point: &Point) -> Values {
    let mut sizes = Values::new();
    for size in models.iter().flat_map(|model| &model.sizes) {
        let entry = (size.to_string(), point.get(size).copied().unwrap_or(1));
        if !sizes.contains(&entry) {
            sizes.push(entry);
        }
    }
    sizes
}

/// `n = 3, m = 2`, or in brackets `(i=1, j=0)`. No values give no text.
pub fn listed(values: &Values, equals: &str, bracketed: bool) -> String {
    let text =
        values.iter().map(|(name, value)| format!("{name}{equals}{value}")).collect::<Vec<_>>().join(", ");
    if bracketed && !text.is_empty() { format!("({text})") } else { text }
}

pub fn verb(event: &Event) -> &'static str {
    if event.writes { "writes" } else { "reads" }
}

/// An access at one point, ready to be told.
pub struct Occurrence {
    pub event: Event,
    pub element: String,
}

impl Occurrence {
    pub fn new(instance: Instance, point: &Point) -> Self {
        let Instance { access, site, .. } = instance;
        let value = |aff: &Aff| instance.aff(aff).eval(&|name| Some(point.get(name).copied().unwrap_or(0)));
        let iteration =
            site.point.iter().filter_map(|(name, aff)| Some((name.to_string(), value(aff)?))).collect();
        let index = |(index, written): (&Option<Aff>, &Expr)| {
            let flat = || {
                site.spelling
                    .of(written)
                    .eval(&|name| value(&Aff::var(name)))
                    .filter(|_| access.has_known_cell())
            };
            index.as_ref().and_then(value).or_else(flat).map_or("…".into(), |index| index.to_string())
        };
        let written = access.expr.children();
        let indices =
            access.indices.iter().zip(written.iter().copied().chain(std::iter::repeat(&access.expr)));
        let name = access.expr.variable().unwrap_or(&access.variable);
        let element = match access.indices.is_empty() {
            true => name.to_string(),
            false => format!("{name}[{}]", indices.map(index).collect::<Vec<_>>().join(", ")),
        };
        let statement = site.statement.origin.owner.to_string();
        Self {
            event: Event { statement, iteration, writes: access.is_write, span: access.expr.span },
            element,
        }
    }

    /// How a sentence that also speaks of `other` starts.
    pub fn subject(&self, other: &Occurrence) -> String {
        let name = self.object(other);
        if self.event.iteration.is_empty() { name } else { format!("iteration {name}") }
    }

    pub(super) fn object(&self, other: &Occurrence) -> String {
        let Event { statement, iteration, .. } = &self.event;
        match listed(iteration, "=", true) {
            at if at.is_empty() => format!("`{statement}`"),
            at if *statement == other.event.statement => at,
            at => format!("{at} of `{statement}`"),
        }
    }
}
