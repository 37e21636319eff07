//! The statements that say what names are.

use base::{Name, Result};
use ir::kernel::UnaryOp;

use super::Cursor;
use crate::import::fortran::preprocess::not_found;
use crate::import::fortran::syntax::{Class, Form, Node, Type, Unit, Use};
use crate::import::words::refuse;

const ATTRIBUTES: &str = "dimension intent parameter allocatable save external intrinsic optional value target \
                          contiguous volatile protected public private pointer bind asynchronous";

/// Says whether the statement is one. It must be no assignment.
pub fn declaration(cursor: &mut Cursor, unit: &mut Unit) -> Result<bool> {
    match cursor
        .eat_any("implicit use parameter( common data include equivalence enum namelist format( procedure")
    {
        Some("implicit") => implicit(cursor, unit)?,
        Some("use") => use_module(cursor, unit)?,
        Some("parameter(") => {
            for item in cursor.items_until(")")? {
                let (Some(word), value) = item.keyword() else {
                    return refuse(item.span, "this needs a name");
                };
                unit.declare(word).value = Some(value.clone());
                unit.declare(word).attributes.push("parameter");
            }
        }
        Some("common") => common(cursor, unit)?,
        Some("data") => data(cursor, unit)?,
        Some("include") => {
            return Err(not_found(cursor.text.as_str()[cursor.at..].trim_matches(['"', '\'']), cursor.text));
        }
        Some("namelist" | "format(") => return Ok(true),
        Some("procedure") => {
            cursor.skip_brackets();
            entities(cursor, unit, None, vec!["external"])?
        }
        Some(other) => return refuse(cursor.text.span(), format!("`{other}` is not understood")),
        None => match type_name(cursor, false)? {
            None if !ATTRIBUTES.split(' ').any(|it| cursor.sees(it)) => return Ok(false),
            of_type => entities(cursor, unit, of_type, Vec::new())?,
        },
    }
    cursor.end().map(|()| true)
}

/// After `implicit`, the last brackets hold letters and no kind.
pub fn type_name(cursor: &mut Cursor, is_implicit: bool) -> Result<Option<Type>> {
    let (class, mut bytes) =
        match cursor.eat_any("integer real doubleprecision doublecomplex complex logical character") {
            Some("integer") => (Class::Integer, None),
            Some("real") => (Class::Real, None),
            Some("doubleprecision") => (Class::Real, Some(8)),
            Some("doublecomplex") => (Class::Complex, Some(16)),
            Some("complex") => (Class::Complex, None),
            Some("logical") => (Class::Logical, None),
            Some(_) => (Class::Character, None),
            None if cursor.sees("type(") || cursor.sees("class(") => {
                cursor.eat_any("type class");
                cursor.skip_brackets();
                return Ok(Some(Type { class: Class::Derived, bytes: None, kind: None }));
            }
            None => return Ok(None),
        };
    if cursor.eat("*") && !cursor.sees("(") {
        bytes = Some(cursor.digits().map_or_else(|| cursor.expected("a size"), Ok)?);
    }
    let start = cursor.at;
    let has_kind = bytes.is_none() && cursor.skip_brackets() && (!is_implicit || cursor.sees("("));
    cursor.at = start;
    let items = if has_kind { cursor.items()? } else { Vec::new() };
    let is_wanted =
        |item: &&Node| class != Class::Character || item.keyword().0.is_none_or(|it| it.key == *"len");
    Ok(Some(Type { class, bytes, kind: items.iter().find(is_wanted).map(|item| item.keyword().1.clone()) }))
}

/// The attributes after a type or in its place, and the names that get them.
fn entities(
    cursor: &mut Cursor,
    unit: &mut Unit,
    of_type: Option<Type>,
    mut attributes: Vec<&'static str>,
) -> Result<()> {
    let (has_colons, mut axes) = (cursor.rest().contains("::"), Vec::new());
    while cursor.at == 0 || cursor.eat(",") && has_colons {
        let Some(attribute) = cursor.eat_any(ATTRIBUTES) else { return cursor.expected("an attribute") };
        match attribute {
            "dimension" if cursor.sees("(") => axes = cursor.items()?,
            "intent" | "bind" => drop(cursor.skip_brackets()),
            _ => {}
        }
        attributes.push(attribute);
    }
    cursor.eat("::");
    if cursor.rest().is_empty()
        && matches!((&of_type, &attributes[..]), (None, ["save" | "public" | "private"]))
    {
        unit.attributes.extend(attributes);
        return Ok(());
    }
    loop {
        // `save` may name a common block, which is kept anyway.
        if cursor.eat("/") {
            cursor.word().and_then(|_| cursor.expect("/"))?;
        } else if attributes.iter().any(|it| ["public", "private"].contains(it))
            && cursor.eat_any("operator( assignment(").is_some()
        {
            cursor.at -= 1;
            cursor.skip_brackets();
        } else {
            entity(cursor, unit, &of_type, &attributes, &axes)?;
        }
        if !cursor.eat(",") {
            return Ok(());
        }
    }
}

fn entity(
    cursor: &mut Cursor,
    unit: &mut Unit,
    of_type: &Option<Type>,
    attributes: &[&'static str],
    axes: &[Node],
) -> Result<()> {
    let word = cursor.word()?;
    let declared = unit.declare(word);
    declared.attributes.extend(attributes);
    if of_type.is_some() && std::mem::replace(&mut declared.of_type, of_type.clone()).is_some() {
        return refuse(word.span, "this has a type already");
    }
    if cursor.sees("(") || !axes.is_empty() {
        declared.axes = if cursor.sees("(") { cursor.items()? } else { axes.to_vec() };
        declared.axes.iter().for_each(|axis| axis.walk(&mut |_| base::budget::hold(64)));
    }
    if let Some(of_type) = declared.of_type.as_mut().filter(|_| cursor.eat("*")) {
        (of_type.bytes, of_type.kind) =
            (Some(if cursor.skip_brackets() { 0 } else { cursor.digits().unwrap_or(0) }), None);
    }
    if cursor.eat("=>") || cursor.eat("=") {
        // The constructor of a derived type or a long string must not hide the declarations that follow.
        let start = cursor.at;
        let value = cursor.expr().ok().filter(|_| cursor.sees(",") || cursor.rest().is_empty());
        declared.value = Some(value.unwrap_or_else(|| {
            cursor.at = start;
            cursor.skip_item();
            Node { span: cursor.since(start), ..Node::absent() }
        }));
    } else if cursor.sees("/") {
        unit.data.push((vec![word.into()], data_values(cursor)?));
    }
    base::budget::check()
}

fn implicit(cursor: &mut Cursor, unit: &mut Unit) -> Result<()> {
    if cursor.eat("none") {
        cursor.skip_brackets();
        unit.implicit.push((b'a', b'z', None));
        return Ok(());
    }
    loop {
        let Some(of_type) = type_name(cursor, true)? else { return cursor.expected("a type") };
        for item in cursor.items()? {
            let letter = |node: Option<&Node>| Some(node.unwrap_or(&item).word()?.key.as_bytes()[0]);
            let Some((first, last)) = letter(item.parts.first()).zip(letter(item.parts.last())) else {
                return refuse(item.span, "this is no range of letters");
            };
            unit.implicit.push((first, last, Some(of_type.clone())));
        }
        if !cursor.eat(",") {
            return Ok(());
        }
    }
}

fn use_module(cursor: &mut Cursor, unit: &mut Unit) -> Result<()> {
    cursor.eat_any(",intrinsic:: ,non_intrinsic:: ::");
    let mut used = Use { module: cursor.word()?, is_only: cursor.eat(",only:"), names: Vec::new() };
    while cursor.eat(",") || !cursor.rest().is_empty() {
        let local = cursor.word()?.key;
        if !cursor.skip_brackets() {
            used.names.push((local, if cursor.eat("=>") { cursor.word()?.key } else { local }));
        }
    }
    unit.uses.push(used);
    Ok(())
}

fn common(cursor: &mut Cursor, unit: &mut Unit) -> Result<()> {
    let mut block = Name::new("");
    while !cursor.rest().is_empty() {
        if cursor.eat("/") {
            block = if cursor.sees("/") { Name::new("") } else { cursor.word()?.key };
            cursor.expect("/")?;
        }
        let word = cursor.word()?;
        base::budget::spend(unit.commons.len());
        base::budget::check()?;
        let place = unit.commons.iter().filter(|(other, _)| *other == block).count();
        unit.commons.push((block, word));
        unit.declare(word).common = Some((block, place));
        if cursor.sees("(") {
            unit.declare(word).axes = cursor.items()?;
        }
        cursor.eat(",");
    }
    Ok(())
}

fn data(cursor: &mut Cursor, unit: &mut Unit) -> Result<()> {
    while !cursor.rest().is_empty() {
        let mut objects = vec![cursor.primary()?];
        while cursor.eat(",") {
            objects.push(cursor.primary()?);
        }
        unit.data.push((objects, data_values(cursor)?));
        cursor.eat(",");
    }
    Ok(())
}

fn data_values(cursor: &mut Cursor) -> Result<Vec<Node>> {
    let signed = |cursor: &mut Cursor| {
        let (sign, value) = (cursor.eat_any("- +"), cursor.primary()?);
        let span = value.span;
        Result::<_>::Ok(if sign == Some("-") {
            Node::new(Form::Unary(UnaryOp::Neg), vec![value], span)
        } else {
            value
        })
    };
    let mut values = Vec::new();
    cursor.expect("/")?;
    loop {
        let first = signed(cursor)?;
        let span = first.span;
        values.push(if cursor.eat("*") {
            Node::new(Form::List, vec![first, signed(cursor)?], span)
        } else {
            first
        });
        if !cursor.eat(",") {
            return cursor.expect("/").map(|()| values);
        }
    }
}
