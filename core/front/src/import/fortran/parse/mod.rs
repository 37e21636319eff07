//! Parsing. A file is first cut into its units, so that a fault in one leaves the others whole.

mod body;
mod cursor;
mod declarations;
mod loops;
mod regions;

use base::Result;

pub use self::cursor::{Cursor, MAX_DEPTH, MAX_NESTING, is_word_letter, too_much};
use super::lines::{Line, Listing};
use super::syntax::{Unit, UnitKind};
use crate::import::words::refuse;

const UNIT_ENDS: &str =
    "endsubroutine endfunction endprogram endmodule endsubmodule endblockdata endprocedure";

/// A unit whose `end` has not come.
struct OpenUnit<'a> {
    at: usize,
    heading: &'a Line,
    statements: Vec<&'a Line>,
    /// Its `contains` has come.
    is_hosting: bool,
}

/// Each unit stands before those that it contains.
pub fn units(listing: &Listing) -> Result<Vec<Unit>> {
    let (mut units, mut open) = (Vec::<Unit>::new(), Vec::<OpenUnit>::new());
    let (mut lines, folds_case) = (listing.lines.iter(), listing.is_fixed);
    while let Some(line) = lines.next() {
        base::budget::hold(64 * line.text.as_str().len());
        base::budget::check()?;
        let mut cursor = Cursor::new(&line.text, folds_case);
        let is_keyword = !cursor.is_assignment();
        let is_end = is_keyword && (cursor.rest() == "end" || cursor.eat_any(UNIT_ENDS).is_some());
        if !is_end && open.last().is_none_or(|unit| unit.is_hosting) {
            if cursor.sees("$") && (!units.is_empty() || !cursor.rest().contains("do")) {
                continue;
            }
            if open.len() > 2 {
                return Err(too_much(line.text.span(), 3, "levels of program units"));
            }
            let mut unit = Unit { host: open.last().map(|host| host.at), ..Unit::default() };
            let is_heading = is_keyword && heading(&mut cursor, &mut unit);
            open.push(OpenUnit { at: units.len(), heading: line, statements: Vec::new(), is_hosting: false });
            units.push(unit);
            if is_heading {
                continue;
            }
            cursor.at = 0;
        }
        let Some(last) = open.last_mut() else {
            return refuse(line.text.span(), "there is nothing for this to end");
        };
        let unit = &mut units[last.at];
        if is_end {
            body::read(unit, &last.statements, line.label, folds_case);
            open.pop();
        } else if is_keyword && cursor.rest() == "contains" {
            last.is_hosting = true;
        } else if !(is_keyword && skip_definition(&mut cursor, &mut lines, unit)) {
            last.statements.push(line);
        }
    }
    for OpenUnit { at, heading, statements, .. } in open {
        body::read(&mut units[at], &statements, None, folds_case);
        if units[at].kind != UnitKind::Bare && units[at].fault.is_none() {
            units[at].fault = refuse::<()>(heading.text.span(), "this has no `end`").err();
        }
    }
    Ok(units)
}

/// Says whether the statement is one.
fn heading(cursor: &mut Cursor, unit: &mut Unit) -> bool {
    let mut of_type = None;
    if let Some(word) = cursor.eat_any("program module blockdata submodule") {
        unit.kind = if word == "program" { UnitKind::Program } else { UnitKind::Module };
        cursor.skip_brackets();
        unit.name = cursor.word().ok();
        return true;
    }
    unit.kind = loop {
        match cursor.eat_any("subroutine function elemental pure impure recursive") {
            Some("subroutine") => break UnitKind::Subroutine,
            Some("function") => break UnitKind::Function,
            Some(prefix) => unit.attributes.push(prefix),
            None => match declarations::type_name(cursor, false) {
                Ok(Some(found)) => of_type = Some(found),
                _ => return false,
            },
        }
    };
    unit.fault = signature(cursor, unit).err();
    if let Some(result) = unit.result {
        unit.declare(result).of_type = of_type;
    }
    true
}

fn signature(cursor: &mut Cursor, unit: &mut Unit) -> Result<()> {
    unit.name = Some(cursor.word()?);
    unit.result = unit.name.filter(|_| unit.kind == UnitKind::Function);
    if cursor.eat("(") {
        while !cursor.eat(")") {
            let dummy = cursor.word()?;
            if unit.declared.contains_key(&dummy.key) {
                return refuse(dummy.span, "this argument is listed twice");
            }
            unit.declare(dummy).attributes.push("dummy");
            unit.dummies.push(dummy);
            cursor.eat(",");
        }
    }
    while let Some(suffix) = cursor.eat_any("result( bind") {
        if suffix == "bind" {
            cursor.skip_brackets();
        } else {
            unit.result = Some(cursor.word()?);
            cursor.expect(")")?;
        }
    }
    cursor.end()
}

/// Passes over the interface block or the definition of a type that starts here, if one does.
fn skip_definition<'a>(
    cursor: &mut Cursor,
    lines: &mut impl Iterator<Item = &'a Line>,
    unit: &mut Unit,
) -> bool {
    const STARTS: &str = "interface abstractinterface";
    let end = if cursor.eat_any(STARTS).is_some() {
        if let Ok(name) = cursor.word() {
            unit.declare(name).attributes.push("generic");
        }
        "endinterface"
    } else if cursor.eat("type") && !cursor.sees("(") && !cursor.sees("is(") {
        "endtype"
    } else {
        return false;
    };
    let mut depth = 1;
    while let Some(line) = (depth > 0).then(|| lines.next()).flatten() {
        let (mut cursor, mut routine) = (Cursor::new(&line.text, false), Unit::default());
        if cursor.sees(end) {
            depth -= 1;
        } else if end == "endinterface" && cursor.eat_any(STARTS).is_some() {
            depth += 1;
        } else if depth == 1 && heading(&mut cursor, &mut routine) && routine.is_routine() {
            routine.name.into_iter().for_each(|name| unit.declare(name).attributes.push("external"));
        }
    }
    true
}
