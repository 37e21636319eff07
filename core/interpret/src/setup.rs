//! A scheduled kernel with a value for every argument.

use std::cell::LazyCell;
use std::rc::Rc;
use std::sync::Arc;

use base::sorting::Gathering;
use base::{Cause, Diagnostic, Name, Result};
use ir::data::{Array, Arrays, Placement};
use ir::kernel::{Dtype, Expr, Kernel, Scalar, Variable};
use ir::schedule::Scheduled;
use ir::typed::{self, TermKind};

use crate::arithmetic::{Arithmetic, Plain};
use crate::inputs::Inputs;
use crate::inputs::sizes::{SizeValues, check_assumptions};
use crate::machine::{ItemOrder, Machine, Observer};
use crate::resolved::Resolved;

/// The scalars of each argument that a kernel writes.
pub type Written<'a, Cell> = Vec<(&'a Variable, Vec<Cell>)>;

/// The most bytes in all the arguments of one run.
const MAX_ARGUMENT_BYTES: u64 = if cfg!(target_pointer_width = "32") { 1 << 30 } else { 1 << 33 };

#[derive(Clone)]
pub struct Setup {
    pub scheduled: Arc<Scheduled>,
    /// The integer value arguments.
    pub values: SizeValues,
    /// The operations after which the interpreter gives up.
    pub fuel: u64,
    /// The value arguments, which `inputs` holds too.
    pub scalars: Arrays,
    /// Arrays are made when they are first needed, so that sizes can be weighed and refused at no cost.
    pub inputs: Rc<LazyCell<Arrays, Box<dyn FnOnce() -> Arrays>>>,
}

impl Setup {
    /// `values` holds every size. An argument that is not `given` is made from the seed.
    pub fn new(scheduled: Arc<Scheduled>, values: SizeValues, given: Arrays, seed: u64) -> Result<Self> {
        let maker = maker(&scheduled, &values);
        Self::made(scheduled, values, given, move || maker.seeded(seed), Inputs::make)
    }

    /// The kernel with inputs that expose types, ties, overflow and order. See [`crate::PROBES`].
    pub fn probe(scheduled: Arc<Scheduled>, values: SizeValues, number: u64) -> Result<Self> {
        Self::probes(scheduled, values)(number)
    }

    /// Gives probes by their numbers, and studies the kernel only once.
    pub fn probes(scheduled: Arc<Scheduled>, values: SizeValues) -> impl Fn(u64) -> Result<Self> {
        let maker = Rc::new(maker(&scheduled, &values));
        move |number| {
            let maker = maker.clone();
            Self::made(
                scheduled.clone(),
                values.clone(),
                Arrays::new(),
                move || maker.seeded(number),
                Inputs::probe,
            )
        }
    }

    fn made(
        scheduled: Arc<Scheduled>,
        mut values: SizeValues,
        mut given: Arrays,
        seeded: impl FnOnce() -> Inputs + 'static,
        make: fn(&Inputs, &Variable, Dtype, Vec<usize>) -> Array,
    ) -> Result<Self> {
        let kernel = &scheduled.kernel;
        check_assumptions(kernel, &values)?;
        let shapes = arguments(kernel)
            .map(|variable| Ok(Placement::of(variable, &|name| values.get(name).copied())?.shape));
        let shapes = shapes.collect::<Result<Vec<_>>>()?;
        let bytes = |(variable, shape): (&Variable, &Vec<usize>)| {
            shape.iter().product::<usize>() as u64 * dtype_of(variable).bytes() as u64
        };
        if arguments(kernel).zip(&shapes).map(bytes).sum::<u64>() > MAX_ARGUMENT_BYTES {
            let message =
                format!("at these sizes the arrays would take over {} GiB", MAX_ARGUMENT_BYTES >> 30);
            return Err(Diagnostic::error(kernel.span, message)
                .because(Cause::Limit)
                .hint("choose smaller sizes"));
        }

        let seeded = LazyCell::new(seeded);
        let (mut inputs, mut unmade) = (Arrays::new(), Vec::new());
        for (variable, shape) in arguments(kernel).zip(shapes) {
            let array = match (values.get(&variable.name), given.remove(variable.name.as_str())) {
                (Some(&value), _) => constant(kernel, variable, &Expr::int(value))?,
                (None, Some(array)) => conform(array, variable, &shape)?,
                (None, None) if variable.is_value() => make(&seeded, variable, dtype_of(variable), shape),
                (None, None) => {
                    unmade.push((variable.clone(), shape));
                    continue;
                }
            };
            inputs.insert(variable.name.to_string(), array);
        }
        let scalar = |variable: &Variable| {
            Some((variable.name.to_string(), inputs.get(variable.name.as_str())?.clone()))
        };
        let scalars: Arrays =
            arguments(kernel).filter(|variable| variable.is_value()).filter_map(scalar).gather();
        values
            .extend(scalars.iter().filter_map(|(name, array)| Some((Name::new(name), array.as_integer()?))));
        let complete = move || {
            for (variable, shape) in unmade {
                inputs
                    .insert(variable.name.to_string(), make(&seeded, &variable, dtype_of(&variable), shape));
            }
            inputs
        };
        Ok(Self {
            scheduled,
            values,
            fuel: u64::MAX,
            scalars,
            inputs: Rc::new(LazyCell::new(Box::new(complete))),
        })
    }

    /// The same sizes with other data.
    pub fn with_inputs(&self, inputs: Arrays) -> Self {
        let scalars =
            self.scalars.keys().filter_map(|name| Some((name.clone(), inputs.get(name)?.clone()))).gather();
        Self { scalars, inputs: Rc::new(LazyCell::new(Box::new(move || inputs))), ..self.clone() }
    }

    /// The numbers in all the arguments.
    pub fn numbers(&self) -> u64 {
        let scalars = |variable: &Variable| {
            let placement = Placement::of(variable, &|name| self.value(name)).ok()?;
            Some(placement.size as u64 * dtype_of(variable).parts().len() as u64)
        };
        arguments(&self.scheduled.kernel).filter_map(scalars).sum()
    }

    /// Runs the kernel in the interpreter, in its declared types, and gives the arguments that it writes.
    pub fn interpret(&self, order: ItemOrder) -> Result<Arrays> {
        let output = |(variable, scalars): (&Variable, Vec<u64>)| {
            let Array { dtype, shape, .. } = self.inputs.get(variable.name.as_str())?;
            Some((
                variable.name.to_string(),
                Array::from_scalars(dtype.clone(), shape.clone(), scalars.into_iter()),
            ))
        };
        Ok(self.run_in(order, Plain, None)?.into_iter().filter_map(output).gather())
    }

    pub fn value(&self, name: &Name) -> Option<i64> {
        self.values.get(name).copied()
    }

    /// Runs the kernel in the interpreter.
    pub fn run<A: Arithmetic>(
        &self,
        arithmetic: A,
        observer: Option<&mut dyn Observer>,
    ) -> Result<Written<'_, A::Cell>> {
        self.run_in(ItemOrder::Forwards, arithmetic, observer)
    }

    fn run_in<A: Arithmetic>(
        &self,
        order: ItemOrder,
        arithmetic: A,
        observer: Option<&mut dyn Observer>,
    ) -> Result<Written<'_, A::Cell>> {
        let (kernel, sizes) = (&self.scheduled.kernel, |name: &Name| self.value(name));
        let resolved = Resolved::new(&self.scheduled, &sizes)?;
        let mut machine = Machine::new(&resolved, arithmetic, self.fuel)?.in_order(order);
        for (at, variable) in kernel.variables.iter().enumerate() {
            if let Some(literals) = variable.table() {
                let elements = literals
                    .iter()
                    .map(|literal| constant(kernel, variable, literal))
                    .collect::<Result<Vec<_>>>()?;
                machine.write(at, elements.iter().flat_map(Array::scalars));
            } else if let Some(input) = self.inputs.get(variable.name.as_str()) {
                machine.write(at, input.scalars());
            }
        }
        machine.run(observer.map(|observer| observer as &mut dyn Observer))?;
        let outputs = kernel.variables.iter().enumerate().filter(|(_, variable)| is_output(kernel, variable));
        Ok(outputs.map(|(at, variable)| (variable, machine.read(at).collect())).collect())
    }
}

fn maker(
    scheduled: &Arc<Scheduled>,
    values: &SizeValues,
) -> LazyCell<Inputs, impl FnOnce() -> Inputs + use<>> {
    let (scheduled, values) = (scheduled.clone(), values.clone());
    LazyCell::new(move || Inputs::new(&scheduled, &values, 0))
}

pub fn arguments(kernel: &Kernel) -> impl Iterator<Item = &Variable> {
    kernel.variables.iter().filter(|variable| variable.temporary().is_none())
}

pub fn is_output(kernel: &Kernel, variable: &Variable) -> bool {
    variable.temporary().is_none()
        && kernel.statements.iter().any(|statement| statement.writes(&variable.name))
}

/// Every variable of a scheduled kernel has a type.
pub fn dtype_of(variable: &Variable) -> Dtype {
    variable.dtype.clone().unwrap_or(Dtype::F32)
}

/// A literal as one element of a variable. An integer must be held exactly.
pub fn constant(kernel: &Kernel, variable: &Variable, literal: &Expr) -> Result<Array> {
    let dtype = dtype_of(variable);
    let refusal = || {
        Diagnostic::error(
            literal.span.or(variable.span),
            format!("`{}` is {dtype}, and cannot be {literal}", variable.name),
        )
    };
    let as_type = |dtype: &Dtype| typed::term_of(kernel, literal, dtype).map_err(|_| refusal());
    let scalars = match *as_type(&dtype)?.kind() {
        TermKind::Int(value)
            if as_type(&Scalar::F64.into())?.as_number().is_some_and(|exact| exact.re == value as f64) =>
        {
            vec![value as u64]
        }
        TermKind::Float(value) => vec![value.to_bits()],
        TermKind::Complex(re, im) => vec![re.to_bits(), im.to_bits()],
        _ => return Err(refusal()),
    };
    Ok(Array::from_scalars(dtype, Vec::new(), scalars.into_iter()))
}

/// A given array in its argument's type and layout. Only a scalar is converted to another type of number.
pub fn conform(array: Array, variable: &Variable, shape: &[usize]) -> Result<Array> {
    let (name, dtype) = (&variable.name, dtype_of(variable));
    if array.shape != shape || array.bytes.len() != array.count() * array.dtype.bytes() {
        let message = format!(
            "the input `{name}` has shape {:?}, but at this run's sizes the kernel takes {shape:?}",
            array.shape
        );
        return Err(Diagnostic::error(variable.span, message)
            .hint("sizes that are not given are found from the shapes"));
    }
    if array.dtype == dtype {
        return Ok(array);
    }
    let (wanted, held) = (dtype.parts(), array.dtype.parts());
    let scalars: Vec<u64> = array.scalars().collect();
    if shape.is_empty()
        && let ([from], Some(_)) = (held.as_slice(), dtype.as_scalar())
    {
        let converted = Array::from_scalars(
            dtype.clone(),
            Vec::new(),
            [wanted[0].converted(from, scalars[0])].into_iter(),
        );
        if wanted[0].scalar.is_float()
            || converted.scalars().all(|bits| wanted[0].number(bits) == from.number(scalars[0]))
        {
            return Ok(converted);
        }
        let message = format!("`{name}` is {dtype}, and cannot be {}", from.text(scalars[0]));
        return Err(Diagnostic::error(variable.span, message));
    }
    let sources = wanted
        .iter()
        .map(|part| held.iter().position(|other| other.suffix == part.suffix && other.scalar == part.scalar));
    let Some(sources) = sources.collect::<Option<Vec<usize>>>() else {
        let message = format!("the input `{name}` is {}, but the kernel takes {dtype}", array.dtype);
        return Err(Diagnostic::error(variable.span, message)
            .hint("convert it with `astype`, or change the type in the script"));
    };
    let picked = scalars.chunks(held.len().max(1)).flat_map(|element| sources.iter().map(|&at| element[at]));
    Ok(Array::from_scalars(dtype, array.shape, picked))
}
