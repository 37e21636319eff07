//! Shuffles. CUDA has them. In OpenCL and WGSL each is a call, which goes through local memory where it must.

use base::Name;
use ir::kernel::{Dialect, Dtype, Scalar};
use ir::typed::Term;

use super::Emitter;
use crate::program::Routine;

/// WGSL does not say which invocations make up a subgroup, or how many.
const WGSL_SURVEY: &str = "\
var<workgroup> $S: atomic<u32>;
var<workgroup> $A: u32;

// The size of the subgroups, if each is a full run of at least `least` neighbours. Otherwise 0.
fn $N(item: u32, size: u32, least: u32) -> u32 {
  let lane = subgroupExclusiveAdd(1u);
  let first = subgroupMin(item);
  let count = subgroupAdd(1u);
  if (size < least || count != size || lane != item % size || first + lane != item) {
    atomicStore(&$S, 1u);
  }
  workgroupBarrier();
  if (item == 0u && atomicLoad(&$S) == 0u) {
    $A = size;
  }
  return workgroupUniformLoad(&$A);
}";

const WGSL_SHUFFLE: &str = "\
var<workgroup> $C: array<$T, $L>;

// The value that the invocation `source` has.
fn $N(value: $T, source: i32, item: u32, lanes: u32) -> $T {
  if (lanes != 0u) {
    return subgroupShuffle(value, u32(source) & (lanes - 1u));
  }
  workgroupBarrier();
  $C[item] = value;
  workgroupBarrier();
  return $C[u32(source) % $Lu];
}";

impl Emitter<'_> {
    pub(super) fn shuffle(&mut self, name: &Name, value: &Term, source: &Term) {
        let (scalar, dtype) = (value.dtype.as_scalar().unwrap_or(Scalar::U32), &value.dtype);
        let operands = format!("{}, {}", self.term(value), self.index(source));
        let call = match self.dialect {
            Dialect::OpenCl => {
                let cells = self.shuffle_name("cells", scalar, "");
                format!("{}({operands}, {cells})", self.function("shuffle", scalar))
            }
            Dialect::Wgsl => {
                let [item, lanes] = ["item.", "lanes."].map(|name| self.names.variable(&name.into()));
                format!("{}({operands}, {item}, {lanes})", self.wgsl_shuffle(scalar))
            }
            Dialect::C | Dialect::Cuda => format!("__shfl_sync(0xffffffff, {operands})"),
        };
        self.bind(name, dtype, &call);
    }

    /// The parameters that a WGSL entry point needs for its shuffles.
    pub(super) fn shuffle_parameters(&mut self, routine: &Routine) -> Vec<String> {
        let needed = [("local_invocation_index", "item."), ("subgroup_size", "size.")];
        let needed = needed.into_iter().take(if routine.shuffles().0.is_empty() { 0 } else { 2 });
        needed
            .map(|(builtin, name)| format!("@builtin({builtin}) {}: u32", self.names.variable(&name.into())))
            .collect()
    }

    /// Declares what a routine's shuffles use.
    pub(super) fn prepare_shuffles(&mut self, routine: &Routine) {
        let (scalars, width) = routine.shuffles();
        self.items = routine.items();
        if self.dialect == Dialect::OpenCl {
            for scalar in scalars {
                let (element, cells) = (self.scalar_type(scalar), self.shuffle_name("cells", scalar, ""));
                self.out.line(format!("__local {element} {cells}[{}];", self.items));
            }
        } else if self.dialect == Dialect::Wgsl && !scalars.is_empty() {
            let [item, size, survey, strays, agreed] =
                ["item.", "size.", "subgroup_lanes.", "strays.", "agreed_lanes."]
                    .map(|name| self.names.variable(&name.into()));
            self.define(&survey, WGSL_SURVEY, &[("$S", &strays), ("$A", &agreed)]);
            self.preamble.uses_subgroups = true;
            self.bind(&"lanes.".into(), &Dtype::I32, &format!("{survey}({item}, {size}, {width}u)"));
        }
    }

    fn wgsl_shuffle(&mut self, scalar: Scalar) -> String {
        let (element, length) = (self.scalar_type(scalar), self.items.to_string());
        let [name, cells] =
            ["shuffle", "cells"].map(|stem| self.shuffle_name(stem, scalar, &format!("_{length}")));
        self.define(&name, WGSL_SHUFFLE, &[("$C", &cells), ("$T", element), ("$L", &length)]);
        name
    }

    fn shuffle_name(&mut self, stem: &str, scalar: Scalar, suffix: &str) -> String {
        let name = format!("{stem}_{}{suffix}.", self.held_as(scalar).short_name());
        self.names.variable(&Name::new(name)).to_string()
    }

    /// Adds a helper's text, once.
    pub(super) fn define(&mut self, name: &str, text: &str, blanks: &[(&str, &str)]) {
        if self.preamble.helper_names.insert(name.into()) {
            let filled =
                blanks.iter().fold(text.replace("$N", name), |text, (blank, word)| text.replace(blank, word));
            self.preamble.helpers.push(filled);
        }
    }
}
