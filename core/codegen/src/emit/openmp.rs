//! Work-groups on the threads of OpenMP. Without it, the same code runs them one after another.
//!
//! A launch is two functions. Every thread calls the first, which holds its temporaries and its share of the groups.
//! Compilers would forget that the arrays are `restrict` if the loops stood in the parallel region itself.

use ir::AtomicOp;
use ir::kernel::BinaryOp;
use ir::typed::{Math, Place, Term, TermKind};

use super::Emitter;
use super::names::Identifier;
use super::spelt::Tightness;
use crate::program::{Dealing, FaultLog, Routine};
use crate::terms::fold::{cast, int_of};
use crate::terms::integer::{folded, index, int, math, test, times};

/// Groups are dealt out in at most about this many lots, since each lot has a cost.
const MAX_LOTS: i64 = 256;

impl Emitter<'_> {
    fn pragma(&mut self, text: &str) {
        self.out.verbatim(&format!("#ifdef _OPENMP\n#pragma omp {text}\n#endif"));
    }

    /// The directive before the loops over the groups. The fault log needs each thread to take its groups in order.
    pub(super) fn share_out(&mut self, routine: &Routine, dealing: Dealing) {
        let counts = routine.group_loops();
        let groups = counts.iter().fold(int(1), |all, count| times(&all, count));
        let lot = folded(index(TermKind::If {
            condition: test(BinaryOp::Gt, groups.clone(), int(MAX_LOTS)),
            then: math(Math::Quotient, groups, int(MAX_LOTS)),
            otherwise: int(1),
        }));
        let order = if self.program.faults.is_some() { "monotonic: " } else { "" };
        let schedule = match dealing {
            Dealing::Blocks => "static".to_owned(),
            Dealing::InTurn => format!("static, {}", self.index(&lot)),
            Dealing::OnDemand => format!("{order}dynamic, {}", self.index(&lot)),
        };
        let collapse = if counts.len() > 1 { format!(" collapse({})", counts.len()) } else { String::new() };
        self.pragma(&format!("for{collapse} schedule({schedule}) nowait"));
    }

    /// The body of a launch's own function, in which each thread calls `share`.
    pub(super) fn start_threads(&mut self, routine: &Routine, share: &str) {
        let counts = routine.group_loops();
        let mut directive = "parallel".to_owned();
        if counts.iter().all(|count| int_of(count).is_none()) {
            let several: Vec<_> =
                counts.iter().map(|count| format!("{} > 1", self.index(count).at(Tightness::Sum))).collect();
            directive += &format!(" if ({})", several.join(" || "));
        }
        let buffer = FaultLog::buffer();
        let Some(log) =
            self.program.faults.as_ref().filter(|_| routine.bindings.iter().any(|it| it.name == buffer))
        else {
            self.pragma(&directive);
            return self.call_routine(share, routine);
        };
        let [all, own, at] = [buffer, "noted.".into(), "word.".into()].map(|name| self.names.variable(&name));
        let (count, place, words) =
            (FaultLog::COUNT, FaultLog::RECORDS + FaultLog::ITEM, FaultLog::RECORDS + log.width);
        self.out.line("// Each thread notes its first fault, and the earliest is kept. That of an earlier launch stays.");
        self.out.line(format!("{all}[{place}] = -1;"));
        self.pragma(&directive);
        self.out.open("{");
        self.out.line(format!("int {own}[{words}] = {{0}};"));
        self.names.spell(buffer, &own);
        self.call_routine(share, routine);
        self.names.spell(buffer, &all);
        self.out.open(format!("if ({own}[{count}]) {{"));
        self.pragma("critical");
        self.out.open(format!("if (!{all}[{count}] || {own}[{place}] < {all}[{place}]) {{"));
        self.out.line(format!("for (int {at} = 0; {at} < {words}; ++{at}) {all}[{at}] = {own}[{at}];"));
        (0..3).for_each(|_| self.out.close("}"));
    }

    /// An update by one operator. Signed integers wrap.
    pub(super) fn openmp_atomic(
        &mut self,
        place: &Place,
        operation: AtomicOp,
        operand: &Term,
        result: Option<Identifier>,
    ) {
        // C's row of abilities has no minimum or maximum.
        let symbol = match operation {
            AtomicOp::Add => '+',
            AtomicOp::Sub => '-',
            AtomicOp::And => '&',
            AtomicOp::Or => '|',
            AtomicOp::Xor | AtomicOp::Min | AtomicOp::Max => '^',
        };
        let (mut target, mut operand) = (self.place(place), operand.clone());
        if let Some(signed) = operand.dtype.as_scalar().filter(|it| it.is_signed() && "+-".contains(symbol)) {
            target = format!("*({} *)&{target}", self.scalar_type(signed.unsigned()));
            operand = cast(operand, signed.unsigned());
        }
        let line = format!("{target} {symbol}= {};", self.term(&operand));
        self.pragma(if result.is_some() { "atomic capture" } else { "atomic" });
        self.out.line(result.map_or(line.clone(), |result| format!("{{ {result} = {target}; {line} }}")));
    }

    /// Any other update, which one thread makes at a time.
    pub(super) fn openmp_critical(&mut self, place: &Place, value: &Term, result: Option<Identifier>) {
        self.pragma("critical");
        self.out.open("{");
        let content = self.load(place, &value.dtype).text;
        self.take_old(&content, value, result);
        self.store(place, value);
        self.out.close("}");
    }
}
