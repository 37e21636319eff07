//! Finds out whether a device has cut a shader's loops short.
//!
//! Mesa's lavapipe allows a shader 65,535 iterations, counted over all its loops and those of the functions that
//! it calls. From then on every loop ends after one pass, with no error. So one more loop at the end of each entry
//! point, of a length that the compiler cannot know, comes up short exactly if the allowance was used up.

use base::{Result, Span};
use ir::kernel::{BinaryOp, Dtype, Scalar, Space};
use ir::typed::{Index, Place, Term, TermKind};

use super::{Plan, beyond_device};
use crate::emit::emit;
use crate::lower::{Hint, Memory, Stmt};

/// The buffer as a run starts: the length of the last loop, and a flag for a cut.
pub const START: [u8; 16] = [4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

pub fn has_loops(plan: &Plan) -> bool {
    ["for (", "loop {"].iter().any(|opening| plan.code.text.contains(opening))
}

/// The plan's code with that loop. Each entry point takes the buffer after its own.
pub fn code(plan: &Plan) -> Result<String> {
    let span = Span::NONE;
    let int = |value| Term::whole(value, Scalar::I32, span);
    let place = |name: &str, index| Place { variable: name.into(), index, path: Vec::new(), span };
    let load = |place: &Place| Term::new(TermKind::Load(place.clone()), Dtype::I32, span);
    let memory = |place: &Place, space, atomic| Memory {
        name: place.variable,
        space,
        dtype: Dtype::I32,
        length: None,
        written: true,
        atomic,
    };
    let [length, flag] = [0, 1].map(|at| place("watch.", Index::Flat(int(at))));
    let passes = place("passes.", Index::Axes(Vec::new()));
    let with_passes = |op, other, dtype| Term::new(TermKind::Binary(op, load(&passes), other), dtype, span);
    let count =
        Stmt::Store { place: passes.clone(), value: with_passes(BinaryOp::Add, int(1), Dtype::I32), span };
    let mut last = vec![
        Stmt::Store { place: passes.clone(), value: int(0), span },
        Stmt::For {
            var: "turn.".into(),
            start: int(0),
            end: load(&length),
            step: 1,
            hint: Hint::None,
            body: vec![count],
            span,
        },
    ];
    let is_short = with_passes(BinaryOp::Lt, int(START[0].into()), Dtype::BOOL);
    last.extend(Stmt::when(is_short, vec![Stmt::Store { place: flag, value: int(1), span }], span));

    let mut program = plan.program.clone();
    for launch in &mut program.launches {
        launch.bindings.push(memory(&length, Space::Global, true));
        launch.temporaries.push(memory(&passes, Space::Private, false));
        launch.body.extend(last.iter().cloned());
    }
    Ok(emit(&program)?.text)
}

/// Fails if the buffer shows a cut.
pub fn check(contents: &[u8]) -> Result<()> {
    if contents == START {
        return Ok(());
    }
    let message =
        "the device cut the kernel's loops short: lavapipe allows a work-item 65535 iterations in all";
    Err(beyond_device(message).hint("use smaller sizes, more work-items, or another device or back end"))
}
