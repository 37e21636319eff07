//! The sizes at which a kernel is measured.

use base::Name;
use base::sets::{Aff, Constraint, Point, Set, Solved};
use ir::kernel::{Expr, Kernel, VariableKind};

/// Sizes that are not given make the largest array about this long, by how many of its axes they decide.
const LENGTHS: [i64; 5] = [4_000_000, 2000, 160, 48, 24];
/// For a size that is in no shape, such as a number of time steps.
const REPEATS: i64 = 100;

#[derive(Clone)]
pub struct Sizes {
    values: Point,
    /// Those that were not given.
    guessed: Vec<Name>,
}

impl Sizes {
    pub fn new(kernel: &Kernel, given: &Point) -> Solved<Self> {
        let mut allowed = Set::from(kernel.assumptions.clone());
        let (mut values, mut guessed) = (Point::new(), Vec::new());
        for variable in kernel.variables.iter().filter(|it| it.is_integer()) {
            let VariableKind::Value { approximately } = variable.kind else { continue };
            let (name, size) = (variable.name, Aff::var(variable.name));
            let wanted = given.get(&name).copied().or(approximately).unwrap_or_else(|| usual(kernel, name));
            let value = match allowed.clone().with(Constraint::ge(&size, wanted)).min(&size)? {
                None => allowed.max(&size)?.unwrap_or(wanted),
                Some(least) => least,
            };
            allowed = allowed.with(Constraint::eq(size, value));
            values.insert(name, value);
            guessed.extend((!given.contains_key(&name)).then_some(name));
        }
        Ok(Self { values, guessed })
    }

    pub fn get(&self, name: &Name) -> Option<i64> {
        self.values.get(name).copied()
    }

    pub fn is_guessed(&self, name: &Name) -> bool {
        self.guessed.contains(name)
    }

    pub fn eval(&self, expr: &Expr) -> Option<i64> {
        expr.eval(&|name| self.get(name))
    }

    /// The set with numbers in place of the sizes.
    pub fn fix(&self, set: &Set) -> Set {
        set.substitute(&|name| self.get(name).map(Aff::from))
    }
}

fn usual(kernel: &Kernel, size: Name) -> i64 {
    let length = |variable: &ir::kernel::Variable| {
        let open = || {
            variable.axes.iter().filter_map(|axis| axis.length.as_ref()).filter(|it| it.as_int().is_none())
        };
        let decides = open().any(|length| length.any(&|part| part.as_var() == Some(&size)));
        decides.then(|| LENGTHS[open().count().min(LENGTHS.len()) - 1])
    };
    kernel.variables.iter().filter_map(length).min().unwrap_or(REPEATS)
}
