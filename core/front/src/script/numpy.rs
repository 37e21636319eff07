//! The functions of numpy and PyOpenCL that make arrays and types.

use base::{Name, Result};
use ir::kernel::{Dtype, Scalar};

use super::arguments::Arguments;
use super::array::{NumpyArray, shape_in};
use super::evaluator::Evaluator;
use super::number::real_function;
use super::operators::iterate;
use super::value::{Kind, unevaluated};
use super::{Value, dtypes};
use crate::python::ast::Number;

impl Evaluator<'_> {
    pub fn call_numpy(&mut self, path: &str, mut arguments: Arguments) -> Result<Value> {
        let (span, name) = (arguments.span, path.rsplit('.').next().unwrap_or(path));
        let on_device = path.starts_with("cl.");
        if on_device
            && matches!(name, "to_device" | "zeros" | "empty" | "Array" | "arange" | "rand")
            && !arguments.positional.is_empty()
        {
            // The first argument is the queue.
            arguments.positional.remove(0);
        }
        let array = match name {
            "dtype" => return Ok(Kind::Dtype(self.dtype(&arguments)?).at(span)),
            "finfo" | "iinfo" | "issubdtype" | "result_type" | "promote_types" => {
                return dtypes::question(name, &arguments);
            }
            "get_or_register_dtype" => {
                let dtype = arguments
                    .optional(1, "dtype")
                    .ok_or_else(|| unevaluated(span, "a type that is registered elsewhere"))?;
                let name =
                    arguments.get(0)?.names()?.into_iter().next().map_or("record".into(), |named| named.name);
                return Ok(Kind::Dtype(dtypes::renamed(dtype.dtype()?, name, false)).at(span));
            }
            "match_dtype_to_c_struct" => {
                let dtype = dtypes::renamed(arguments.get(2)?.dtype()?, arguments.get(1)?.name()?.name, true);
                return Ok(Value::tuple(vec![Kind::Dtype(dtype).at(span), Value::string("", span)], span));
            }
            "default_rng" | "RandomState" => return Ok(Kind::Path("np.random".into()).at(span)),
            "prod" | "sum" if arguments.all().count() == 1 && arguments.get(0)?.collection().is_some() => {
                return self.call_builtin(name, arguments);
            }
            "min" | "max" | "sum" | "cumsum" if !on_device => {
                let array = NumpyArray::of(arguments.get(0)?, 0, &self.budget)?;
                arguments.positional.remove(0);
                return array.call(name, &arguments);
            }
            "concatenate" if arguments.all().count() == 1 => {
                let parts = arguments
                    .get(0)?
                    .items()?
                    .iter()
                    .map(|part| iterate(part, &self.budget))
                    .collect::<Result<Vec<_>>>()?;
                NumpyArray::of(&Value::list(parts.concat(), span), 0, &self.budget)?
            }
            "array" | "asarray" | "ascontiguousarray" | "asfortranarray" | "to_device" => {
                let array = NumpyArray::of(arguments.get(0)?, 0, &self.budget)?;
                array.cast(dtype_in(&arguments, if on_device { usize::MAX } else { 1 }, array.dtype.clone()))
            }
            "zeros_like" | "ones_like" | "empty_like" => {
                let like = NumpyArray::of(arguments.get(0)?, 0, &self.budget)?;
                NumpyArray::new(dtype_in(&arguments, 1, like.dtype), like.shape, |_| filling(name))
            }
            _ if path.contains("random.") => random(name, on_device, &arguments)
                .ok_or_else(|| unevaluated(span, format_args!("`{path}`")))?,
            _ => match real_function(name) {
                Some(function) => {
                    let array = NumpyArray::of(arguments.get(0)?, 0, &self.budget)?;
                    let dtype = array.dtype.clone().map(|dtype| {
                        if dtype.as_scalar() < Some(Scalar::F16) { Scalar::F64.into() } else { dtype }
                    });
                    let real = |place| array.number(place).filter(|number| !number.scalar().is_complex());
                    NumpyArray::new(dtype, array.shape.clone(), |place| {
                        Some(Number::Float(function(real(place)?.real())))
                    })
                }
                None => {
                    filled(name, &arguments)?.ok_or_else(|| unevaluated(span, format_args!("`{path}`")))?
                }
            },
        };
        Ok(array.at(span))
    }

    /// `np.dtype(…)`. Until it is registered, a struct has a name that tells it from the script's others.
    fn dtype(&mut self, arguments: &Arguments) -> Result<Dtype> {
        let description = arguments.get(0)?;
        if description.collection().is_none() {
            return description.dtype();
        }
        let align = arguments.optional(1, "align").map_or(Ok(false), Value::bool)?;
        let dtype = dtypes::record("record".into(), description, align)?;
        self.budget.spend(self.structs.len() + description.weight().pow(2) / 16, description.span)?;
        let index = self.structs.iter().position(|other| *other == dtype).unwrap_or_else(|| {
            self.structs.push(dtype.clone());
            self.structs.len() - 1
        });
        Ok(if index == 0 {
            dtype
        } else {
            dtypes::renamed(dtype, Name::new(format!("record_{index}")), false)
        })
    }
}

fn dtype_in(arguments: &Arguments, index: usize, default: Option<Dtype>) -> Option<Dtype> {
    arguments.optional(index, "dtype").map_or(default, |dtype| dtype.dtype().ok())
}

fn shape_at(arguments: &Arguments, index: usize, name: &str) -> Option<Vec<i64>> {
    shape_in(arguments.optional(index, name).cloned().as_slice())
}

/// What `empty` leaves is taken for zeros, so that a table can be filled in element by element.
fn filling(function: &str) -> Option<Number> {
    Some(Number::Int(function.starts_with("ones").into()))
}

/// An array that is made from a size and a rule.
fn filled(name: &str, arguments: &Arguments) -> Result<Option<NumpyArray>> {
    let dtype = |index, default: Scalar| dtype_in(arguments, index, Some(default.into()));
    Ok(Some(match name {
        "zeros" | "ones" | "empty" | "Array" => {
            NumpyArray::new(dtype(1, Scalar::F64), shape_at(arguments, 0, "shape"), |_| filling(name))
        }
        "full" => {
            let Some(number) = arguments.optional(1, "fill_value").and_then(Value::as_number) else {
                return Ok(None);
            };
            NumpyArray::new(dtype(2, number.scalar()), shape_at(arguments, 0, "shape"), |_| Some(number))
        }
        "eye" | "identity"
            if arguments.positional.len() == 1
                && arguments.keywords.iter().all(|(key, _)| key.name == *"dtype") =>
        {
            let size = arguments.get(0)?.int()?;
            NumpyArray::new(dtype(1, Scalar::F64), Some(vec![size, size]), |place| {
                Some(Number::Bool(place as i64 % (size + 1) == 0))
            })
        }
        "arange" => {
            let numbers: Vec<Number> = arguments
                .positional
                .iter()
                .take_while(|value| value.dtype().is_err())
                .map(Value::number)
                .collect::<Result<_>>()?;
            let (start, stop, step) = match numbers[..] {
                [stop] => (0.0, stop.real(), 1.0),
                [start, stop] => (start.real(), stop.real(), 1.0),
                [start, stop, step] => (start.real(), stop.real(), step.real()),
                _ => return Ok(None),
            };
            let scalar = numbers.iter().map(|number| number.scalar()).fold(Scalar::I64, Scalar::max);
            let length = ((stop - start) / step).ceil().max(0.0) as i64;
            NumpyArray::new(dtype(numbers.len(), scalar), Some(vec![length]), |place| {
                Some(Number::Float(start + place as f64 * step))
            })
        }
        "linspace" => {
            let (start, stop) = (arguments.get(0)?.number()?.real(), arguments.get(1)?.number()?.real());
            let length = arguments.optional(2, "num").map_or(Ok(50), Value::int)?;
            let gaps = length
                .saturating_sub(arguments.optional(3, "endpoint").map_or(Ok(true), Value::bool)?.into());
            let step = (stop - start) / gaps.max(1) as f64;
            NumpyArray::new(dtype(5, Scalar::F64), Some(vec![length]), |place| {
                Some(Number::Float(start + place as f64 * step))
            })
        }
        _ => return Ok(None),
    }))
}

fn random(name: &str, on_device: bool, arguments: &Arguments) -> Option<NumpyArray> {
    let (shape, dtype_place, scalar) = match name {
        "rand" if on_device => (shape_at(arguments, 0, "shape"), 1, Scalar::F64),
        "rand" | "randn" => (shape_in(&arguments.positional), usize::MAX, Scalar::F64),
        "random" | "random_sample" | "standard_normal" => (shape_at(arguments, 0, "size"), 1, Scalar::F64),
        "uniform" | "normal" => (shape_at(arguments, 2, "size"), 3, Scalar::F64),
        "randint" | "integers" => (shape_at(arguments, 2, "size"), 3, Scalar::I64),
        "permutation" => (shape_at(arguments, 0, "x").filter(|shape| shape.len() == 1), 3, Scalar::I64),
        _ => return None,
    };
    Some(NumpyArray::new(dtype_in(arguments, dtype_place, Some(scalar.into())), shape, |_| None))
}
