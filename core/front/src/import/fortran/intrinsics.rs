//! The intrinsic functions of single elements, and the inquiries about types.

use base::{Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar, UnaryOp};
use ir::typed::Math;

use super::FortranReader;
use super::operators::{arithmetic, choose, compare, connect, negated};
use super::syntax::{Class, Form, Node, Word};
use super::value::{CHARACTER, Value, cast, conforming, difference};
use crate::import::words::{is_listed, refuse};

/// Each generic name, and the other names that mean it.
const ELEMENTAL: &str = "abs:iabs:dabs:cabs:cdabs:zabs sqrt:dsqrt:csqrt:zsqrt:cdsqrt exp:dexp:cexp:zexp:cdexp \
    log:alog:dlog:clog:zlog:cdlog log10:alog10:dlog10 sin:dsin:csin:zsin cos:dcos:ccos:zcos tan:dtan asin:dasin acos:dacos \
    atan:datan atan2:datan2 sinh:dsinh cosh:dcosh tanh:dtanh asinh:dasinh acosh:dacosh atanh:datanh erf:derf erfc:derfc \
    tgamma:gamma:dgamma lgamma:log_gamma:algama:dlgama hypot trunc:aint:dint round:anint:dnint nint:idnint floor ceiling \
    int:ifix:idint real:float:sngl dble:dfloat:dreal cmplx dcmplx complex imag:aimag:dimag conj:conjg:dconjg logical \
    max:max0:amax1:dmax1 min:min0:amin1:dmin1 amax0 amin0 max1 min1 mod:amod:dmod modulo sign:isign:dsign dim:idim:ddim dprod \
    merge isnan:ieee_is_nan ichar:iachar char:achar lsame scale exponent iand:and ior:or ieor:xor not ishft shiftl:lshift \
    shiftr shifta:rshift btest ibset ibclr";
/// Those whose second argument is the kind of their result.
const CONVERSIONS: &str = "int nint floor ceiling real trunc round logical";
const INQUIRIES: &str =
    "kind epsilon huge tiny digits radix precision range minexponent maxexponent bit_size";

/// A function of the script on values of one type, which is folded for literals.
pub fn math(name: &str, values: &[Value]) -> Value {
    let (dtype, mut numbers) = (values[0].dtype, [0.0; 3]);
    let is_constant = values
        .iter()
        .zip(&mut numbers)
        .all(|(value, number)| value.as_real().map(|it| *number = it).is_some());
    match Math::named(name).filter(|_| is_constant).map(|function| function.on_floats(numbers)) {
        Some(result) if dtype.round(result).is_finite() => Value::real(result, dtype),
        _ => {
            let operand = |value: &Value| {
                if values.iter().all(Value::is_free) { value.fixed() } else { value.expr.clone() }
            };
            Value::data(Expr::call(name, values.iter().map(operand).collect()), dtype)
        }
    }
}

/// `minimum` or `maximum`.
pub fn extreme(name: &str, left: &Value, right: &Value) -> Value {
    let dtype = left.meet(right).0;
    let (values, indices) = ([left.to(dtype), right.to(dtype)], left.index.clone().zip(right.index.clone()));
    match indices.as_ref().and_then(|(a, b)| difference(a, b)) {
        Some(excess) => values[usize::from((excess > 0) == (name == "minimum"))].clone(),
        None => {
            Value::known(math(name, &values).expr, dtype, indices.map(|(a, b)| Expr::call(name, vec![a, b])))
        }
    }
}

fn absolute(value: &Value) -> Value {
    match value.expr.as_int() {
        Some(whole) => Value::whole(whole.wrapping_abs(), value.dtype),
        None => {
            let index = value.index.clone().map(|index| Expr::call("abs", vec![index]));
            Value::known(math("abs", std::slice::from_ref(value)).expr, value.dtype.real(), index)
        }
    }
}

impl FortranReader<'_> {
    /// `None` if none has this name.
    pub(super) fn intrinsic(&mut self, word: Word, node: &Node) -> Result<Option<Value>> {
        let (key, span) = (word.key.as_str(), node.span);
        let generic = ELEMENTAL.split(' ').find(|names| names.split(':').any(|name| name == key));
        let Some(name) = generic.and_then(|names| names.split(':').next()) else {
            return match (key, &node.parts[..]) {
                (_, [only]) if is_listed(INQUIRIES, key) => {
                    let dtype = self.named(only.keyword().1)?.dtype;
                    inquiry(key, dtype)
                        .map_or_else(|| refuse(span, "this takes a value of another type"), |it| Ok(Some(it)))
                }
                ("selected_real_kind" | "selected_int_kind", _) => self.selected_kind(key, node).map(Some),
                ("present", [Node { form: Form::Name(dummy), .. }]) => {
                    let mut scopes = std::iter::successors(Some(&self.scopes[self.at]), |it| {
                        Some(&self.scopes[it.routine.host?])
                    });
                    let scope = scopes
                        .find(|scope| self.file.units[scope.routine.unit].declared.contains_key(&dummy.key));
                    let actual =
                        scope.and_then(|scope| scope.actuals.as_ref()).map(|it| it.contains_key(&dummy.key));
                    Ok(Some(Value::truth(actual.unwrap_or(true))))
                }
                _ => self.array_intrinsic(key, node),
            };
        };
        let (mut values, mut kind) = (Vec::new(), None);
        for (at, part) in node.parts.iter().enumerate() {
            let is_kind = (at, name) == (2, "cmplx") || at == 1 && is_listed(CONVERSIONS, name);
            match part.keyword() {
                (Some(word), value) if word.key == *"kind" => kind = Some(self.constant(value)?),
                (Some(word), _) if (at, word.key.as_str()) != (2, "mask") => {
                    return refuse(part.span, "pass this argument by its place, with no keyword");
                }
                (_, value) if is_kind => kind = Some(self.constant(value)?),
                (_, Node { form: Form::Letters(first, _), .. }) if name == "lsame" => {
                    values.push(Value::whole((*first).into(), CHARACTER))
                }
                (_, value) => values.push(self.value(value)?),
            }
        }
        let axes = conforming(&values.iter().collect::<Vec<_>>(), span)?;
        let result = match self.conversion(name, &values, kind, span)? {
            None if values.iter().all(Value::is_number) => {
                numeric(name, &values).or_else(|| bits(name, &values))
            }
            result => result,
        };
        let unfit =
            || refuse(span, format!("`{}` takes another number of arguments, or other types", word.spelling));
        result.map_or_else(unfit, |result| Ok(Some(result.with_axes(axes))))
    }

    /// Those that change a type, or take more than numbers.
    fn conversion(
        &mut self,
        name: &str,
        values: &[Value],
        kind: Option<i64>,
        span: Span,
    ) -> Result<Option<Value>> {
        let Some(first) = values.first() else { return Ok(None) };
        let (own, zero) = (first.dtype.real().bytes() as i64, Value::whole(0, Scalar::I32));
        let mut of = |class, default| self.of_kind(class, kind.unwrap_or(default), span);
        Ok(Some(match (name, values) {
            ("mod", [x, y]) if x.is_integer() && y.is_integer() => self.binary(BinaryOp::Mod, x, y, span)?,
            ("merge", [a, b, mask]) if a.dtype == b.dtype && mask.dtype == Scalar::Bool => choose(mask, a, b),
            ("logical", [x]) if x.dtype == Scalar::Bool => x.clone(),
            ("ichar", [x]) if x.dtype == CHARACTER => x.to(Scalar::I32),
            ("char", [x]) if x.is_integer() => x.to(CHARACTER),
            ("lsame", [x, y]) if x.dtype == CHARACTER && y.dtype == CHARACTER => {
                let (x, y) = if y.is_literal() { (x, y) } else { (y, x) };
                let Some(letter) = y.expr.as_int().map(|code| code as u8) else { return Ok(None) };
                let is = |letter: u8| compare(BinaryOp::Eq, x, &Value::whole(letter.into(), CHARACTER));
                self.note_default(BinaryOp::Eq, x, y);
                connect(BinaryOp::Or, &is(letter.to_ascii_uppercase()), &is(letter.to_ascii_lowercase()))
            }
            _ if !values.iter().all(Value::is_number) => return Ok(None),
            ("int", [x]) => x.to(of(Class::Integer, 4)?),
            ("real", [x]) => x.to(of(Class::Real, if x.dtype.is_complex() { own } else { 4 })?),
            ("dble", [x]) => x.to(Scalar::F64),
            ("cmplx" | "dcmplx", [x, rest @ ..]) if rest.len() < 2 => {
                let dtype = of(Class::Complex, if name == "cmplx" { 4 } else { 8 })?;
                if x.dtype.is_complex() {
                    x.to(dtype)
                } else {
                    Value::complex(x, rest.first().unwrap_or(&zero), dtype)
                }
            }
            ("complex", [x, y]) => {
                Value::complex(x, y, Scalar::C64.with_precision(x.meet(y).0 == Scalar::F64))
            }
            ("trunc" | "round", [x]) if x.dtype.is_float() => math(name, values).to(of(Class::Real, own)?),
            ("nint" | "floor" | "ceiling", [x]) if x.dtype.is_float() => {
                math(if name == "nint" { "round" } else { name.trim_end_matches("ing") }, values)
                    .to(of(Class::Integer, 4)?)
            }
            _ => return Ok(None),
        }))
    }

    fn selected_kind(&mut self, name: &str, node: &Node) -> Result<Value> {
        let is_real = name == "selected_real_kind";
        let [digits, range] = self.arguments(node, if is_real { ["p", "r"] } else { ["r", ""] })?;
        let [digits, range] = [digits, range].map(|it| it.map_or(Ok(0), |node| self.constant(node)));
        let (digits, range) = (digits?, range?);
        let kinds: &[_] = match is_real {
            true => &[(6, 37, 4), (15, 307, 8), (18, 4931, 10), (33, 4931, 16)],
            false => &[(2, 0, 1), (4, 0, 2), (9, 0, 4), (18, 0, 8), (38, 0, 16)],
        };
        let kind = kinds.iter().find(|(most, widest, _)| digits <= *most && range <= *widest);
        Ok(Value::whole(kind.map_or(-1, |kind| kind.2), Scalar::I32))
    }

    /// The arguments with these names, whether they are passed by place or by keyword.
    pub(super) fn arguments<'n, const N: usize>(
        &self,
        call: &'n Node,
        names: [&str; N],
    ) -> Result<[Option<&'n Node>; N]> {
        let mut found = [None; N];
        for (at, part) in call.parts.iter().enumerate() {
            let (keyword, value) = part.keyword();
            let at = keyword.map_or(Some(at), |word| names.iter().position(|name| word.key == **name));
            match at.filter(|at| names.get(*at).is_some_and(|name| !name.is_empty())) {
                Some(at) => found[at] = Some(value),
                None => return refuse(part.span, "this argument is not understood"),
            }
        }
        Ok(found)
    }
}

fn numeric(name: &str, values: &[Value]) -> Option<Value> {
    let (first, zero) = (values.first()?, Value::whole(0, Scalar::I32));
    let dtype = values.iter().fold(first.dtype, |dtype, value| Value::whole(0, dtype).meet(value).0);
    let alike: Vec<Value> = values.iter().map(|value| value.to(dtype)).collect();
    let function = |name| Some(math(name, &alike));
    match (name, &alike[..]) {
        ("abs", [x]) => Some(absolute(x)),
        ("sqrt" | "exp" | "log" | "sin" | "cos" | "tan" | "sinh" | "cosh" | "tanh" | "conj", [_])
            if dtype.is_complex() =>
        {
            function(name)
        }
        ("imag", [_]) if dtype.is_complex() => Some(Value { dtype: dtype.real(), ..function(name)? }),
        _ if dtype.is_complex() => None,
        ("max" | "min" | "amax0" | "amin0" | "max1" | "min1", [x, rest @ ..]) if !rest.is_empty() => {
            let function = if name.contains("max") { "maximum" } else { "minimum" };
            let result = rest.iter().fold(x.clone(), |a, b| extreme(function, &a, b));
            Some(result.to(if name.ends_with('0') {
                Scalar::F32
            } else if name.ends_with('1') {
                Scalar::I32
            } else {
                dtype
            }))
        }
        ("dim", [x, y]) => Some(extreme("maximum", &arithmetic(BinaryOp::Sub, x, y), &zero)),
        ("modulo", [x, y]) if x.is_integer() => Some(arithmetic(BinaryOp::Mod, x, y)),
        ("sign", [x, y]) if x.is_integer() => {
            Some(choose(&compare(BinaryOp::Ge, y, &zero), &absolute(x), &negated(&absolute(x))))
        }
        _ if !dtype.is_float() => None,
        ("mod", [_, _]) => function("fmod"),
        ("modulo", [x, y]) => Some(math("copysign", &[arithmetic(BinaryOp::Mod, x, y), y.clone()])),
        ("sign", [_, _]) => function("copysign"),
        ("atan" | "atan2", [_, _]) => function("atan2"),
        ("hypot", [_, _]) => function(name),
        ("dprod", [x, y]) => Some(arithmetic(BinaryOp::Mul, &x.to(Scalar::F64), &y.to(Scalar::F64))),
        ("isnan", [x]) => Some(Value::data(Expr::call(name, vec![x.fixed()]), Scalar::Bool)),
        ("scale", [x, _]) => {
            Some(Value::data(Expr::call("ldexp", vec![x.fixed(), values[1].to(Scalar::I32).expr]), dtype))
        }
        ("exponent", [x]) => {
            let whole = Value::data(Expr::call("ilogb", vec![x.fixed()]) + Expr::int(1), Scalar::I32);
            Some(choose(&compare(BinaryOp::Eq, x, &zero), &zero, &whole))
        }
        ("atan2" | "hypot" | "max" | "min" | "sign" | "conj" | "imag", _) => None,
        (_, [_]) => Math::named(name).and_then(|_| function(name)),
        _ => None,
    }
}

/// A shift by the whole width gives zero, where the script's count would wrap.
fn bits(name: &str, values: &[Value]) -> Option<Value> {
    use BinaryOp::{BitAnd, BitOr, BitXor, Ge, Lt, Ne, Shl, Shr};
    let x = values.first().filter(|_| values.iter().all(Value::is_integer))?;
    let whole = |value| Value::whole(value, x.dtype);
    let flipped = |value: &Value| Value::data(Expr::unary(UnaryOp::BitNot, value.fixed()), value.dtype);
    let [_, y] = values else { return (name == "not" && values.len() == 1).then(|| flipped(x)) };
    let width = whole(x.dtype.bits().into());
    let shifted = |op, count: &Value| {
        let moved = match op {
            Shl => Expr::binary(Shl, x.fixed(), count.expr.clone()),
            _ => Expr::binary(Shr, cast(x.dtype.unsigned(), x.fixed()), count.expr.clone()),
        };
        let moved = if op == Shl && x.dtype.bytes() >= 4 { moved } else { cast(x.dtype, moved) };
        let folded = (op == Shl && x.is_literal() && count.is_literal())
            .then(|| arithmetic(Shl, x, &count.to(x.dtype)));
        choose(&compare(Lt, count, &width), &folded.unwrap_or(Value::data(moved, x.dtype)), &whole(0))
    };
    let bit = arithmetic(Shl, &whole(1), &y.to(x.dtype));
    Some(match name {
        "iand" => arithmetic(BitAnd, x, y),
        "ior" => arithmetic(BitOr, x, y),
        "ieor" => arithmetic(BitXor, x, y),
        "shiftl" => shifted(Shl, y),
        "shiftr" => shifted(Shr, y),
        "shifta" => {
            arithmetic(Shr, x, &extreme("minimum", y, &whole(i64::from(x.dtype.bits()) - 1)).to(x.dtype))
        }
        "ishft" => choose(&compare(Ge, y, &whole(0)), &shifted(Shl, y), &shifted(Shr, &negated(y))),
        "btest" => compare(Ne, &arithmetic(BitAnd, x, &bit), &whole(0)),
        "ibset" => arithmetic(BitOr, x, &bit),
        "ibclr" => arithmetic(BitAnd, x, &flipped(&bit)),
        _ => return None,
    })
}

pub fn inquiry(name: &str, dtype: Scalar) -> Option<Value> {
    let (real, bits) = (dtype.real(), i64::from(dtype.bits()));
    let (limits, is_double) = (real.precision().map(|it| it.limits()), real == Scalar::F64);
    let by_precision = |single, double| if is_double { double } else { single };
    let whole = match (name, limits) {
        ("kind", _) if dtype == Scalar::Bool => 4,
        ("kind", _) => real.bytes() as i64,
        ("radix", _) => 2,
        ("epsilon", Some([value, ..])) | ("tiny", Some([_, value, _])) | ("huge", Some([.., value])) => {
            return Some(Value::real(value, real));
        }
        ("digits", Some(_)) => by_precision(24, 53),
        ("precision", Some(_)) => by_precision(6, 15),
        ("range", Some(_)) => by_precision(37, 307),
        ("minexponent", Some(_)) => by_precision(-125, -1021),
        ("maxexponent", Some(_)) => by_precision(128, 1024),
        _ if !dtype.is_signed() => return None,
        ("huge", _) => return Some(Value::whole(dtype.range().1 as i64, dtype)),
        ("bit_size", _) => return Some(Value::whole(bits, dtype)),
        ("digits", _) => bits - 1,
        ("range", _) => dtype.range().1.ilog10().into(),
        _ => return None,
    };
    Some(Value::whole(whole, Scalar::I32))
}
