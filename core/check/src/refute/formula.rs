//! The formulas of two values that differ, and the statements at which they part.

use base::Span;
use interpret::{ComplexFunction, ScalarOp, is_output};
use ir::data::{Part, element_name, indices_at};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar, UnaryOp};
use ir::typed::Math;

use super::traced::{Trace, TraceNode, TracedCell};
use crate::report::Derivation;

/// The longest formula, unless one operation alone is longer, and the most levels in one.
const MAX_LENGTH: usize = 160;
const MAX_LEVELS: usize = 8;
/// The most inputs that a witness lists.
const MAX_INPUTS: usize = 8;

/// A value of one run, past the stores that have only moved it.
#[derive(Clone, Copy)]
struct Reached<'t> {
    trace: &'t Trace<'t>,
    nodes: &'t [TraceNode],
    cell: TracedCell,
    scalar: Scalar,
    /// The statement that computes or uses it.
    statement: Option<usize>,
}

/// How each run came to its value, and the inputs that matter where the two part.
pub fn derivations(
    traces: &[Trace; 2],
    ends: &[(Part, TracedCell); 2],
) -> ([Derivation; 2], Vec<(String, String)>) {
    let nodes = traces.each_ref().map(Trace::nodes);
    let tops = [0, 1].map(|side| {
        let (part, cell) = &ends[side];
        Reached {
            trace: &traces[side],
            nodes: &nodes[side],
            cell: *cell,
            scalar: part.scalar,
            statement: None,
        }
        .settled()
    });
    let (mut around, mut parted, mut depth) = (tops, tops, 0);
    while let Some(inner) = only_difference(parted) {
        (around, parted, depth) = (parted, inner, depth + 1);
    }
    let levels = |value: Reached| {
        (2..=MAX_LEVELS).take_while(|&it| value.expr(it).to_string().len() <= MAX_LENGTH).last().unwrap_or(1)
    };
    let is_shown = tops.iter().all(|top| depth < levels(*top));
    let formula = |side: usize| match is_shown || depth <= 1 {
        true => tops[side].expr(levels(tops[side])).to_string(),
        false => format!("… ({}) …", around[side].expr(levels(around[side]))),
    };
    let span = |value: Reached| {
        value.statement.map_or(Span::NONE, |at| value.trace.setup.scheduled.kernel.statements[at].span)
    };
    let sides = [0, 1].map(|side| Derivation {
        formula: formula(side),
        value: ends[side].0.text(ends[side].1.bits),
        span: span(parted[side]),
    });
    let mut inputs = Vec::new();
    around.iter().for_each(|value| value.note_inputs(MAX_LEVELS, &mut inputs));
    if inputs.is_empty() {
        // The inputs have only chosen among other values, as in a search.
        let given = tops[0].nodes.iter().filter_map(|node| input(tops[0].trace, node, true));
        inputs = Some(given.take(2 * MAX_INPUTS + 1).collect::<Vec<_>>())
            .filter(|all| all.len() <= 2 * MAX_INPUTS)
            .unwrap_or_default();
    }
    (sides, inputs)
}

/// The operands in which two values differ, if they are one operation and differ in just one.
fn only_difference<'t>([a, b]: [Reached<'t>; 2]) -> Option<[Reached<'t>; 2]> {
    let ((operation, ours), (other, mut theirs)) = (a.operation()?, b.operation()?);
    let differing = |theirs: &[Reached<'t>]| -> Vec<[Reached<'t>; 2]> {
        ours.iter().zip(theirs).filter(|(x, y)| x.cell.bits != y.cell.bits).map(|(x, y)| [*x, *y]).collect()
    };
    let mut found = differing(&theirs);
    if found.len() > 1
        && matches!(
            operation,
            ScalarOp::Float(BinaryOp::Add | BinaryOp::Mul, _)
                | ScalarOp::Integer(BinaryOp::Add | BinaryOp::Mul, _)
        )
    {
        theirs.reverse();
        found = differing(&theirs);
    }
    <[_; 1]>::try_from(found).ok().filter(|_| operation == other).map(|[only]| only)
}

impl<'t> Reached<'t> {
    fn node(&self) -> Option<&'t TraceNode> {
        self.nodes.get(self.cell.node? as usize)
    }

    fn settled(mut self) -> Self {
        let user = self.statement;
        let mut first = None;
        while let Some(TraceNode::Stored { statement, value }) = self.node() {
            (self.cell, self.statement, first) = (*value, Some(*statement), first.or(Some(*statement)));
        }
        // No statement computes an input, so it is told of where it is used.
        if let Some(TraceNode::Input { .. }) = self.node() {
            self.statement = user.or(first);
        }
        self
    }

    fn operation(&self) -> Option<(ScalarOp, Vec<Self>)> {
        let TraceNode::Apply { operation, operands } = self.node()? else { return None };
        let scalar = match *operation {
            ScalarOp::Integer(_, scalar) | ScalarOp::IntegerMath(_, scalar) | ScalarOp::Float(_, scalar) => {
                scalar
            }
            ScalarOp::Math(_, scalar)
            | ScalarOp::Complex { scalar, .. }
            | ScalarOp::Cast { from: scalar, .. }
            | ScalarOp::Update { from: scalar, .. } => scalar,
            ScalarOp::Negate => self.scalar,
            ScalarOp::Compare(_) => Scalar::F64,
        };
        Some((*operation, operands.iter().map(|&cell| Self { cell, scalar, ..*self }.settled()).collect()))
    }

    fn expr(&self, levels: usize) -> Expr {
        if let Some((name, _)) = self.node().and_then(|node| input(self.trace, node, false)) {
            return Expr::var(name.as_str());
        }
        let Some((operation, operands)) = self.operation() else {
            let Some(precision) = self.scalar.precision() else {
                return Expr::int(self.scalar.exact(self.cell.bits as i64));
            };
            let value = precision.text(f64::from_bits(self.cell.bits)).parse().unwrap_or(f64::NAN);
            return ExprKind::Real { value, single: false }.into();
        };
        let Some(levels) = levels.checked_sub(1) else { return Expr::var("…") };
        let mut args: Vec<Expr> = operands.iter().map(|operand| operand.expr(levels)).collect();
        if args.iter().all(|arg| *arg == Expr::var("…")) {
            return Expr::var("…");
        }
        let named = |function: Math, args| Expr::call(function.function().names[0], args);
        match operation {
            ScalarOp::Integer(op, _) | ScalarOp::Float(op, _) | ScalarOp::Compare(op) => {
                Expr::binary(op, args.remove(0), args.remove(0))
            }
            ScalarOp::IntegerMath(function, _) | ScalarOp::Math(function, _) => named(function, args),
            ScalarOp::Negate => Expr::unary(UnaryOp::Neg, args.remove(0)),
            // A 16-bit float is widened wherever it is used.
            ScalarOp::Cast { from, .. } if from.is_half() => args.remove(0),
            ScalarOp::Cast { to, .. } | ScalarOp::Update { to, .. } => Expr::call(to.name(), args),
            ScalarOp::Complex { function, imaginary, .. } => {
                let mut pairs =
                    args.chunks(2).map(|parts| Expr::call("complex", parts.to_vec())).collect::<Vec<_>>();
                let whole = match function {
                    ComplexFunction::Binary(op) => Expr::binary(op, pairs.remove(0), pairs.remove(0)),
                    ComplexFunction::Math(function) => named(function, vec![pairs.remove(0)]),
                };
                Expr::call(if imaginary { "imag" } else { "real" }, vec![whole])
            }
        }
    }

    fn note_inputs(&self, levels: usize, inputs: &mut Vec<(String, String)>) {
        let own = self.node().and_then(|node| input(self.trace, node, false));
        let own = own.filter(|it| inputs.len() < MAX_INPUTS && !inputs.contains(it));
        inputs.extend(own);
        for operand in self.operation().filter(|_| levels > 0).into_iter().flat_map(|(_, operands)| operands)
        {
            operand.note_inputs(levels - 1, inputs);
        }
    }
}

/// The element and the value of a node that is an input, and one of an array that is never written if that is asked.
fn input(trace: &Trace, node: &TraceNode, is_kept: bool) -> Option<(String, String)> {
    let TraceNode::Input { variable, position } = *node else { return None };
    let kernel = &trace.setup.scheduled.kernel;
    let variable = Some(&kernel.variables[variable]).filter(|it| !is_kept || !is_output(kernel, it))?;
    let array = trace.setup.inputs.get(variable.name.as_str())?;
    let parts = array.dtype.parts();
    let (part, at) = (&parts[position % parts.len()], position / parts.len());
    let name = element_name(&variable.name, &indices_at(&array.shape, at)) + &part.suffix;
    Some((name, part.text(part.read(&array.bytes[at * array.dtype.bytes()..]))))
}
