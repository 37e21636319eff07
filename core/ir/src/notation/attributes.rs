//! What a statement says in braces, and what the blocks around it add.

use base::{Diagnostic, Name, Result, Span};

use super::{Match, Named, Text, parse_expr, parse_match};
use crate::kernel::{Expr, UnaryOp};

const KEYS: &str = "id id_prefix dep dep_query inames dup if priority tags nosync nosync_query atomic init \
                    mem_kind groups conflicts";

const COLONS: &str = "commas separate attributes, and colons separate values: `{id=c, dep=a:b}`";

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub id: Option<Named>,
    pub id_prefix: Option<Name>,
    pub depends_on: Vec<Selector>,
    /// The single-writer rule adds nothing.
    pub dependencies_are_final: bool,
    pub no_sync_with: Vec<Selector>,
    /// The inames of the `for` blocks, outermost first.
    pub nesting: Vec<Named>,
    /// Further inames to run in.
    pub inames: Vec<Named>,
    /// No inames are inherited from the writers of what is read.
    pub inames_are_final: bool,
    /// Inames to duplicate, with their new names if those are given.
    pub duplicates: Vec<(Named, Option<Named>)>,
    pub predicates: Vec<Expr>,
    pub priority: i64,
    pub tags: Vec<Name>,
    pub atomic: bool,
    /// Where `conflicts=` is written, which has no effect.
    pub conflicts: Option<Span>,
}

/// A way to name other statements.
#[derive(Clone, Debug)]
pub enum Selector {
    /// An id, which may hold wildcards.
    Id(Text),
    Query(Match),
}

impl Attributes {
    pub(super) fn set(&mut self, key: &Named, setting: Option<Text>) -> Result<()> {
        if !KEYS.split(' ').any(|known| key.name == *known) {
            let error = Diagnostic::unknown(key.span, "attribute", &key.name, KEYS.split(' '));
            return Err(if setting.is_none() { error.hint(COLONS) } else { error });
        }
        if matches!(key.name.as_str(), "atomic" | "init") {
            self.atomic = true;
            return Ok(());
        }
        let Some(setting) = setting else {
            let message = format!("`{0}` needs a value, as in `{0}=…`", key.name);
            return Err(Diagnostic::error(key.span, message).hint(COLONS));
        };
        match key.name.as_str() {
            "id" => self.id = Some(name(&setting)?),
            "id_prefix" => self.id_prefix = Some(name(&setting)?.name),
            "dep" => self.depend_on(&setting, ':'),
            "dep_query" => self.depends_on.push(Selector::Query(parse_match(&setting)?)),
            "nosync" => {
                for id in setting.fields(':') {
                    self.no_sync_with.extend(in_local_scope(&id)?.map(Selector::Id));
                }
            }
            "nosync_query" => {
                let query = in_local_scope(&setting)?.as_ref().map(parse_match).transpose()?;
                self.no_sync_with.extend(query.map(Selector::Query));
            }
            "inames" => {
                let more = without_prefix(&setting, '+');
                self.inames_are_final = more.is_none();
                self.inames.extend(names(&more.unwrap_or(setting))?);
            }
            "dup" => {
                for field in setting.fields(':') {
                    self.duplicates.push(renaming(&field)?);
                }
            }
            "if" => {
                for field in setting.fields(':') {
                    self.predicates.push(match without_prefix(&field, '!') {
                        Some(negated) => Expr::unary(UnaryOp::Not, parse_expr(&negated)?),
                        None => parse_expr(&field)?,
                    });
                }
            }
            "priority" => {
                let bad = |_| Diagnostic::error(setting.span(), "a priority is a whole number");
                self.priority = setting.as_str().parse().map_err(bad)?;
            }
            "tags" => self.tags.extend(setting.fields(':').iter().map(|tag| Name::new(tag.as_str()))),
            "mem_kind" => one_of(&setting, "kind of memory", &["local", "global"])?,
            "conflicts" => self.conflicts = Some(key.span),
            _ => {}
        }
        Ok(())
    }

    /// Adds the ids in `list`. A leading `*` makes them final.
    pub fn depend_on(&mut self, list: &Text, separator: char) {
        let rest = without_prefix(list, '*');
        self.dependencies_are_final |= rest.is_some();
        self.depends_on.extend(rest.as_ref().unwrap_or(list).fields(separator).into_iter().map(Selector::Id));
    }
}

fn name(text: &Text) -> Result<Named> {
    super::identifier(&text.trim())
}

fn names(text: &Text) -> Result<Vec<Named>> {
    text.fields(':').iter().map(name).collect()
}

fn without_prefix(text: &Text, prefix: char) -> Option<Text> {
    text.as_str().starts_with(prefix).then(|| text.slice(1..text.as_str().len()))
}

/// `i` or `i->j`.
fn renaming(text: &Text) -> Result<(Named, Option<Named>)> {
    let Some(at) = text.as_str().find("->") else { return Ok((name(text)?, None)) };
    Ok((name(&text.slice(0..at).trim())?, Some(name(&text.slice(at + 2..text.as_str().len()).trim())?)))
}

/// What stands before `@`, unless the scope after it is `global`: it excuses no local barrier.
fn in_local_scope(text: &Text) -> Result<Option<Text>> {
    let Some(at) = text.as_str().find('@') else { return Ok(Some(text.clone())) };
    let scope = text.slice(at + 1..text.as_str().len()).trim();
    one_of(&scope, "scope", &["local", "global", "any"])?;
    Ok((scope.as_str() != "global").then(|| text.slice(0..at).trim()))
}

fn one_of(text: &Text, what: &str, known: &[&str]) -> Result<()> {
    if known.contains(&text.as_str()) {
        Ok(())
    } else {
        Err(Diagnostic::unknown(text.span(), what, text.as_str(), known))
    }
}
