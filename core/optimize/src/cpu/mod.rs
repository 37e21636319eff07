//! The strategy for a CPU.

mod data;
mod fuse;
mod gather;
mod inline;
mod nest;
mod stencil;
mod sums;
mod threads;

use ir::step::RealizeReduction;

use crate::draft::Draft;
use crate::goal::Processor;

pub fn optimize(draft: &mut Draft, processor: Processor) {
    let reason =
        "Write each reduction out as a loop around an accumulator, so that steps can move that loop.";
    if draft.take(RealizeReduction::new(), reason).is_ok() {
        inline::optimize(draft, processor);
        gather::optimize(draft);
        stencil::optimize(draft, processor);
        fuse::optimize(draft, processor);
        sums::optimize(draft, processor);
        threads::prepare(draft, processor);
        nest::optimize(draft, processor);
        threads::optimize(draft, processor);
        sums::advise(draft, processor);
    }
}
