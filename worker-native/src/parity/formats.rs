//! The matrix as text, JSON, JUnit and Markdown.

use std::ptr;

use serde_json::{Value, json};

use super::failure::Failure;
use super::{Cell, ParityMatrix};
use crate::backend::Listed;
use crate::job::JobStatus;
use crate::source::GivenScript;
use crate::terminal::{duration, harmless, table, with_sizes};

/// How many of a failure's cells are named.
const NAMED: usize = 8;

impl ParityMatrix<'_> {
    fn row<'a>(&'a self, source: &'a GivenScript) -> impl Iterator<Item = &'a Cell<'a>> {
        self.cells.iter().filter(move |cell| ptr::eq(cell.source, source))
    }

    fn column<'a>(&'a self, device: &'a Listed) -> impl Iterator<Item = &'a Cell<'a>> {
        self.cells.iter().filter(move |cell| ptr::eq(cell.device, device))
    }

    /// Each distinct remark, headed by the cells that have it.
    fn remarks(&self) -> Vec<String> {
        let mut remarks: Vec<(String, Vec<&Cell>)> = Vec::new();
        for cell in self.cells {
            let report = &cell.report;
            let warnings = report.warnings().iter().map(|warning| format!("warning: {warning}"));
            let unsettled =
                matches!(report.status, JobStatus::Skipped | JobStatus::Inconclusive) || report.is_lucky();
            for text in
                warnings.chain(unsettled.then(|| format!("{}: {}", report.headline(), cell.message())))
            {
                match remarks.iter_mut().find(|(other, _)| *other == text) {
                    Some((_, cells)) => cells.push(cell),
                    None => remarks.push((text, vec![cell])),
                }
            }
        }
        remarks.into_iter().map(|(text, cells)| format!("{}\n{}", names(&cells), indent(&text))).collect()
    }
}

impl Cell<'_> {
    fn message(&self) -> String {
        let hint = self.report.hint.as_ref().map_or(String::new(), |hint| format!("\nhint: {hint}"));
        format!("{}{hint}", self.report.message)
    }

    /// The sizes and the time of the run that was made.
    fn details(&self) -> String {
        self.report.checked.as_ref().map_or(String::new(), |checked| {
            let reduced = if checked.reduced && checked.seconds.is_some() { " (reduced)" } else { "" };
            let time = checked.seconds.map_or("not run".to_owned(), duration);
            format!("{time}{}{reduced}", with_sizes(&checked.sizes))
        })
    }
}

impl Failure<'_> {
    fn describe(&self) -> String {
        let cell = self.cells[0];
        let sizes = cell.report.checked.as_ref().map_or(String::new(), |checked| with_sizes(&checked.sizes));
        let mut body = format!("{}{sizes}: {}\n", cell.report.status, cell.message());
        if let Some(first) = &self.first_step {
            body += &format!("first shown by step {}, on line {}: {}\n", first.step, first.line, first.call);
        }
        format!("{}\n{}", names(&self.cells), indent(&format!("{body}reproduce: {}", self.command)))
    }
}

/// "a.py on opencl 0, wgpu 0; b.py on wgpu 0".
fn names(cells: &[&Cell]) -> String {
    let scripts = cells[..cells.len().min(NAMED)].chunk_by(|a, b| ptr::eq(a.source, b.source)).map(|cells| {
        let devices: Vec<_> = cells.iter().map(|cell| cell.device.label()).collect();
        format!("{} on {}", cells[0].source.name, devices.join(", "))
    });
    let more = (cells.len() > NAMED).then(|| format!("and {} more", cells.len() - NAMED));
    scripts.chain(more).collect::<Vec<_>>().join("; ")
}

fn indent(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

/// "11 match, 1 skipped".
fn tally<'a>(cells: impl Iterator<Item = &'a Cell<'a>>) -> String {
    let mut statuses: Vec<_> = cells.map(|cell| (cell.report.status, cell.report.headline())).collect();
    statuses.sort();
    let counts: Vec<_> = statuses
        .chunk_by(PartialEq::eq)
        .map(|same| format!("{} {}", same.len(), same[0].1.replace(",", "")))
        .collect();
    if counts.is_empty() { "nothing to run".to_owned() } else { counts.join(", ") }
}

pub fn text(matrix: &ParityMatrix) -> String {
    let row = |device: &Listed| match matrix.column(device).collect::<Vec<_>>()[..] {
        [cell] => vec![device.label(), cell.report.headline(), cell.details(), device.name.clone()],
        _ => vec![device.label(), tally(matrix.column(device)), device.name.clone()],
    };
    let rows: Vec<_> = matrix.inventory.devices.iter().map(row).collect();
    let mut parts = vec![table(&rows), matrix.inventory.advice()];
    parts.extend(matrix.remarks());
    parts.extend(matrix.failures.iter().map(Failure::describe));
    parts.push(tally(matrix.cells.iter()));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

pub fn json(matrix: &ParityMatrix) -> Value {
    let place = |cell: &Cell| json!({"script": cell.source.name, "backend": cell.device.backend, "device": cell.device.device});
    let cell = |cell: &Cell| {
        let mut value = place(cell);
        value["status"] = json!(cell.report.status);
        value["lucky"] = json!(cell.report.is_lucky());
        value["message"] = json!(cell.report.message);
        value["warnings"] = json!(cell.report.warnings());
        value["sizes"] = json!(cell.report.checked.as_ref().map(|checked| &checked.sizes));
        value["seconds"] = json!(cell.report.checked.as_ref().map(|checked| checked.seconds));
        value
    };
    let failure = |failure: &Failure| {
        json!({
            "status": failure.cells[0].report.status,
            "message": failure.cells[0].report.message,
            "cells": failure.cells.iter().map(|cell| place(cell)).collect::<Vec<_>>(),
            "first_step": failure.first_step,
            "command": failure.command,
        })
    };
    let mut value = matrix.inventory.json();
    value["cells"] = matrix.cells.iter().map(cell).collect();
    value["failures"] = matrix.failures.iter().map(failure).collect();
    value
}

pub fn junit(matrix: &ParityMatrix) -> String {
    let case = |cell: &Cell| {
        let failure =
            matrix.failures.iter().find(|failure| failure.cells.iter().any(|it| ptr::eq(*it, cell)));
        let message = escape(&cell.report.message, "<>&\"\n");
        let mut body = match failure {
            Some(failure) => {
                let text = escape(&failure.describe(), "<>&");
                format!("<failure type=\"{}\" message=\"{message}\">{text}</failure>", cell.report.status)
            }
            None if !is_passed(cell) => format!("<skipped message=\"{message}\"/>"),
            None => String::new(),
        };
        if !cell.report.warnings().is_empty() {
            body +=
                &format!("<system-err>{}</system-err>", escape(&cell.report.warnings().join("\n"), "<>&"));
        }
        let [script, device] = [&cell.source.name, &cell.device.label()].map(|name| escape(name, "<>&\""));
        format!("    <testcase classname=\"{script}\" name=\"{device}\">{body}</testcase>\n")
    };
    let count = |wanted: fn(&Cell) -> bool| matrix.cells.iter().filter(|cell| wanted(cell)).count();
    let (tests, failures) = (matrix.cells.len(), count(|cell| cell.report.status.is_failure()));
    let skipped = tests - failures - count(is_passed);
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  \
         <testsuite name=\"loopscope parity\" tests=\"{tests}\" failures=\"{failures}\" skipped=\"{skipped}\">\n\
         {}  </testsuite>\n</testsuites>\n",
        matrix.cells.iter().map(case).collect::<String>()
    )
}

fn is_passed(cell: &Cell) -> bool {
    cell.report.status == JobStatus::Match && !cell.report.is_lucky()
}

pub fn markdown(matrix: &ParityMatrix) -> String {
    let plain = |text: &str| escape(text, "<>&|\\`*_[]!~@\n");
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let devices = &matrix.inventory.devices;
    let mut text =
        line(["Device", "Name", "Results"].map(String::from).into()) + &line(vec!["---".to_owned(); 3]);
    for device in devices {
        text += &line(vec![plain(&device.label()), plain(&device.name), tally(matrix.column(device))]);
    }
    text += "\n";
    text +=
        &line(["Script".to_owned()].into_iter().chain(devices.iter().map(|it| plain(&it.label()))).collect());
    text += &line(vec!["---".to_owned(); devices.len() + 1]);
    for source in matrix.scripts {
        let status = |device: &Listed| match matrix.row(source).find(|cell| ptr::eq(cell.device, device)) {
            Some(cell) if cell.report.status.is_failure() => format!("**{}**", cell.report.status),
            Some(cell) => cell.report.headline(),
            None => String::new(),
        };
        text += &line([plain(&source.name)].into_iter().chain(devices.iter().map(status)).collect());
    }
    for (heading, items) in
        [("Failures", matrix.failures.iter().map(Failure::describe).collect()), ("Remarks", matrix.remarks())]
    {
        if !items.is_empty() {
            // Nothing in an indented block can end it.
            text += &format!("\n## {heading}\n\n{}", indent(&harmless(&items.join("\n"))));
        }
    }
    text
}

/// Writes each of `special` as a character reference, which XML and Markdown both read as plain text.
fn escape(text: &str, special: &str) -> String {
    let escaped = |character: char| match special.contains(character) {
        true => format!("&#{};", u32::from(character)),
        false => character.to_string(),
    };
    harmless(text).chars().map(escaped).collect()
}
