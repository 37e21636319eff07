//! Elements that one work-group sends to others while they run.
//!
//! Each is two words, which hold half of its bits and a flag. So a word that has arrived says so itself, and no order
//! between accesses is needed, which WGSL and OpenCL 1.2 could not ask for.

use ir::kernel::{Dialect, Scalar};
use ir::typed::{Place, Term};

use super::Emitter;

const WGSL_SEND: &str = "\
// Each word has half of the bits, and a flag that says so.
fn $N(at: i32, value: $T) {
  let bits = bitcast<u32>(value);
  atomicStore(&$B[2 * at], 0x10000u | (bits & 0xffffu));
  atomicStore(&$B[2 * at + 1], 0x10000u | (bits >> 16u));
}";

const WGSL_RECEIVE: &str = "\
// Waits until both halves have been sent.
fn $N(at: i32) -> $T {
  var low = 0u;
  var high = 0u;
  while (low == 0u || high == 0u) {
    low = atomicLoad(&$B[2 * at]);
    high = atomicLoad(&$B[2 * at + 1]);
  }
  return bitcast<$T>((low & 0xffffu) | (high << 16u));
}";

impl Emitter<'_> {
    /// The call that sends a value to a place, or with none receives that place's.
    pub(super) fn message(&mut self, place: &Place, value: Option<&Term>) -> String {
        let (array, buffer) = self.allocations[&place.variable].clone();
        let scalar = array.dtype.as_scalar().unwrap_or(Scalar::U32);
        let mut operands: Vec<String> =
            place.index.terms().into_iter().map(|it| self.index(it).text).collect();
        operands.extend(value.map(|value| self.term(value).text));
        let (verb, text) = if value.is_some() { ("send", WGSL_SEND) } else { ("receive", WGSL_RECEIVE) };
        if self.dialect != Dialect::Wgsl {
            return format!("{}({buffer}, {})", self.function(verb, scalar), operands.join(", "));
        }
        let (name, element) =
            (self.names.variable(&format!("{verb}_{buffer}.").as_str().into()), self.scalar_type(scalar));
        self.define(&name, text, &[("$T", element), ("$B", &buffer)]);
        self.preamble.has_loops = true;
        format!("{name}({})", operands.join(", "))
    }
}
