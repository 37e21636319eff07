//! Finds out whether a device has cut a shader's loops short.
//!
//! Mesa's lavapipe allows a shader 65,535 iterations, counted over all its loops and those of the functions that
//! it calls. From then on every loop ends after one pass, with no error. So one more loop at the end of each entry
//! point, of a length that the compiler cannot know, comes up short exactly if the allowance was used up.

use base::{Name, Result, Span};
use ir::kernel::{BinaryOp, Dtype, Space};
use ir::typed::{Index, Place};

use super::{Plan, beyond_device};
use crate::emit::emit;
use crate::program::{Allocation, Home, Sharing, Stmt, Unrolling};
use crate::terms::integer::{add, int, load, test};

/// A plan's code with that loop. Each entry point takes one more buffer after its own.
pub struct LoopWatch {
    pub code: String,
}

impl LoopWatch {
    /// The buffer as a run starts: the length of the last loop, and a flag for a cut.
    pub const START: [u8; 16] = [4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

    /// `None` if the plan has no loop to cut.
    pub fn of(plan: &Plan) -> Result<Option<Self>> {
        if !plan.code.has_loops {
            return Ok(None);
        }
        let (span, [watch, passes, turn]) = (Span::NONE, ["watch.", "passes.", "turn."].map(Name::new));
        let [length, flag] = [0, 1].map(|at| Place::new(watch, Index::Flat(int(at))));
        let count = Place::new(passes, Index::Axes(Vec::new()));
        let body =
            vec![Stmt::Store { place: count.clone(), value: add(&load(count.clone()), &int(1)), span }];
        let mut last = vec![
            Stmt::Declare { name: passes, value: int(0), span },
            Stmt::For {
                var: turn,
                start: int(0),
                end: load(length),
                step: 1,
                unrolling: Unrolling::None,
                body,
                span,
            },
        ];
        let is_short = test(BinaryOp::Lt, load(count), int(Self::START[0].into()));
        last.extend(Stmt::when(is_short, vec![Stmt::Store { place: flag, value: int(1), span }], span));

        let buffer =
            Allocation { sharing: Sharing::Atomic, ..Allocation::new(watch, Space::Global, Dtype::I32) };
        let counter = Allocation { home: Home::Block, ..Allocation::new(passes, Space::Private, Dtype::I32) };
        let mut program = plan.program.clone();
        for routine in &mut program.routines {
            routine.bindings.push(buffer.clone());
            routine.temporaries.push(counter.clone());
            routine.body.extend(last.iter().cloned());
        }
        Ok(Some(Self { code: emit(&program)?.text }))
    }

    /// Fails if the buffer's final contents show a cut.
    pub fn check(contents: &[u8]) -> Result<()> {
        if contents == Self::START {
            return Ok(());
        }
        let message =
            "the device cut the kernel's loops short: lavapipe allows a work-item 65535 iterations in all";
        Err(beyond_device(message).hint("use smaller sizes, more work-items, or another device or back end"))
    }
}
