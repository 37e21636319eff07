//! For each function that takes a kernel, a way to call it at random. A call may well be illegal, or even refused.

mod arrays;
mod data;
mod loops;
mod statements;
mod whole;

use base::Name;
use base::random::Random;
use base::sets::Aff;
use ir::kernel::{Expr, ExprKind, Kernel, Statement, Tag, Variable};

const BOOKS: [&[Recipe]; 5] =
    [loops::RECIPES, statements::RECIPES, data::RECIPES, arrays::RECIPES, whole::RECIPES];

/// A function, how often it is drawn, and what gives its arguments. That is `None` if the kernel does not suit it.
pub struct Recipe(&'static str, i64, fn(&mut Cook) -> Option<String>);

pub fn named(function: &str) -> Option<&'static Recipe> {
    BOOKS.into_iter().flatten().find(|recipe| recipe.0 == function)
}

pub fn any(random: &mut Random) -> &'static Recipe {
    let mut rest = random.between(1, BOOKS.into_iter().flatten().map(|recipe| recipe.1).sum());
    let drawn = BOOKS.into_iter().flatten().find(|recipe| {
        rest -= recipe.1;
        rest <= 0
    });
    drawn.expect("the weights add up to the greatest draw")
}

impl Recipe {
    /// Lines of script that call the function on `knl`, and leave the result there.
    pub fn lines(&self, random: &mut Random, kernel: &Kernel) -> Option<String> {
        let Recipe(function, _, arguments) = self;
        let mut cook = Cook { random, kernel, preparation: String::new(), consumer: None };
        let call = format!("{function}({})", arguments(&mut cook)?);
        Some(match cook.consumer {
            Some(consumer) => format!("{}found = {call}\nknl = {consumer}\n", cook.preparation),
            None => format!("{}knl = {call}\n", cook.preparation),
        })
    }
}

/// Chooses parts of a kernel for one recipe.
struct Cook<'a> {
    random: &'a mut Random,
    kernel: &'a Kernel,
    /// Lines that go before the call.
    preparation: String,
    /// If the call gives no kernel for `knl`, the one that does with its result, `found`.
    consumer: Option<String>,
}

impl<'a> Cook<'a> {
    /// Takes a step before the recipe's own.
    fn prepare(&mut self, call: &str) {
        self.preparation += &format!("knl = lp.{call}\n");
    }

    fn among<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items = Vec::from_iter(items);
        let last = items.len().checked_sub(1)?;
        Some(items.swap_remove(self.random.between(0, last as i64) as usize))
    }

    fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        for at in 1..items.len() {
            items.swap(at, self.random.between(0, at as i64) as usize);
        }
        items
    }

    /// Two different items, in any order.
    fn two_among<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<(T, T)> {
        let mut items = self.shuffled(Vec::from_iter(items));
        items.pop().zip(items.pop())
    }

    fn one_of(&mut self, texts: &[&'static str]) -> &'static str {
        self.random.pick::<&str>(texts)
    }

    /// Once in `odds`, a further argument with one of these values.
    fn maybe(&mut self, odds: i64, keyword: &str, values: &[&str]) -> String {
        if self.random.one_in(odds) {
            format!(", {keyword}={}", self.random.pick(values))
        } else {
            String::new()
        }
    }

    /// Now and then, an argument that limits the step to this statement.
    fn maybe_within(&mut self, statement: &Statement) -> String {
        self.maybe(10, "within", &[&format!("'id:{}'", statement.id)])
    }

    fn assignments(&self) -> impl Iterator<Item = &'a Statement> + use<'a> {
        self.kernel.statements.iter().filter(|statement| statement.value().is_some())
    }

    fn statement(&mut self) -> Option<&'a Statement> {
        self.among(self.assignments())
    }

    /// A statement's loops that have no tag, those of its reductions too.
    fn free_loops(&self, statement: &Statement) -> Vec<Name> {
        let mut inames = self.kernel.all_inames(statement);
        inames.retain(|iname| self.kernel.tag(iname) == Tag::None);
        inames
    }

    fn free_loop(&mut self) -> Option<(&'a Statement, Name)> {
        let statement = self.statement()?;
        Some((statement, self.among(self.free_loops(statement))?))
    }

    /// Whether a constant bounds the loop.
    fn is_short(&self, iname: &Name) -> bool {
        let range = self.kernel.range_of(std::slice::from_ref(iname), &[]).ok().flatten();
        range.is_some_and(|range| matches!(range.max(&Aff::var(iname)), Ok(Some(_))))
    }

    /// The first group or local axis that a statement does not use yet.
    fn free_axis(&self, statement: &Statement, axis: fn(u8) -> Tag) -> Option<Tag> {
        let inames = self.kernel.all_inames(statement);
        (0..2).map(axis).find(|tag| inames.iter().all(|iname| self.kernel.tag(iname) != *tag))
    }

    fn arguments(&self) -> impl Iterator<Item = &'a Variable> + use<'a> {
        self.kernel.variables.iter().filter(|variable| variable.temporary().is_none())
    }

    /// Those that statements write.
    fn temporaries(&self) -> impl Iterator<Item = &'a Variable> + use<'a> {
        self.kernel.variables.iter().filter(|it| it.temporary().is_some() && it.table().is_none())
    }

    /// Every part of a statement's value that `test` accepts.
    fn parts(statement: &'a Statement, test: impl Fn(&Expr) -> bool) -> Vec<&'a Expr> {
        let mut parts = Vec::new();
        statement.value().into_iter().for_each(|value| value.walk(&mut |part| parts.push(part)));
        parts.retain(|part| test(part));
        parts
    }

    /// The inames of one of the kernel's reductions.
    fn reduction(&mut self) -> Option<&'a [Name]> {
        let parts = self.assignments().flat_map(|statement| Self::parts(statement, |_| true));
        self.among(parts.filter_map(|part| match part.kind() {
            ExprKind::Reduce(reduction) => Some(&reduction.inames[..]),
            _ => None,
        }))
    }
}

/// As a Python string, with commas between them.
fn quoted(names: &[Name]) -> String {
    format!("'{}'", names.iter().map(Name::as_str).collect::<Vec<_>>().join(", "))
}

/// For a function that takes nothing but the kernel.
fn bare(_: &mut Cook) -> Option<String> {
    Some("knl".into())
}
