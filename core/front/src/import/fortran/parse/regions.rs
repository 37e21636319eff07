//! Gives each OpenMP directive the statements that it governs, as its block.

use crate::import::fortran::syntax::{Action, Statement};

/// The directives that end with one of their own.
const REGIONS: [&str; 4] = ["parallel", "critical", "single", "workshare"];
/// Those that govern the loop after them.
const LOOPS: &str = "paralleldo parallelloop do simd taskloop targetteamsdistribute targetparalleldo";

fn directive(statement: &Statement) -> Option<&str> {
    if let Action::Directive(text) = &statement.action { text.strip_prefix("$omp") } else { None }
}

pub fn grouped(flat: Vec<Statement>) -> Vec<Statement> {
    let (mut block, mut open) = (Vec::<Statement>::new(), Vec::<usize>::new());
    // The place of the last directive that has taken a statement.
    let mut governor = None;
    for statement in flat {
        let waiting = open.last().and_then(|at| directive(&block[*at])).unwrap_or_default();
        let takes_one =
            waiting.starts_with("atomic") || LOOPS.split(' ').any(|word| waiting.starts_with(word));
        let ends_region =
            |rest: &str| REGIONS.iter().any(|word| rest.starts_with(word) && waiting.starts_with(word));
        match directive(&statement).map(|text| (text, text.strip_prefix("end"))) {
            Some((_, Some(rest))) => {
                let is_region =
                    REGIONS.iter().any(|word| rest.starts_with(word)) && !rest.starts_with("paralleldo");
                if is_region && !takes_one && ends_region(rest) {
                    governor = close(&mut block, &mut open);
                }
                if let Some(Action::Directive(text)) = governor.take().map(|at| &mut block[at].action) {
                    *text += if rest.ends_with("nowait") { ",nowait" } else { "" };
                }
                continue;
            }
            // Deeper nesting than this has no meaning here, and would take stack.
            Some((text, None)) if open.len() < 3 => {
                let opens =
                    LOOPS.split(' ').chain(REGIONS).chain(["atomic"]).any(|word| text.starts_with(word));
                open.extend(opens.then_some(block.len()));
            }
            _ => {}
        }
        let is_governed = takes_one && !matches!(statement.action, Action::Nothing | Action::Directive(_));
        block.push(statement);
        if is_governed {
            governor = close(&mut block, &mut open);
        }
    }
    block
}

fn close(block: &mut Vec<Statement>, open: &mut Vec<usize>) -> Option<usize> {
    let at = open.pop()?;
    let governed = block.split_off(at + 1);
    block[at].blocks.push(governed);
    Some(at)
}
