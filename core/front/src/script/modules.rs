//! What the dotted names of modules stand for.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, Scalar};

use super::arguments::Arguments;
use super::evaluator::Evaluator;
use super::operators::binary;
use super::value::{Kind, unevaluated};
use super::{Value, library, pymbolic, statistics};
use crate::python::ast::Number;

/// Each module with the alias under which a script may use it, even with no import.
pub const ALIASES: [(&str, &str); 5] =
    [("loopy", "lp"), ("loopscope", "ls"), ("numpy", "np"), ("pyopencl", "cl"), ("islpy", "isl")];

/// The module of the classes of tags that a script defines. No import can name it.
pub const OWN_TAGS: &str = "class";
/// What an instance of one is called.
pub const OWN_TAG: &str = "a tag";

/// The functions of Python's module `operator`.
const OPERATORS: [(&str, BinaryOp); 10] = [
    ("add", BinaryOp::Add),
    ("sub", BinaryOp::Sub),
    ("mul", BinaryOp::Mul),
    ("truediv", BinaryOp::Div),
    ("floordiv", BinaryOp::FloorDiv),
    ("mod", BinaryOp::Mod),
    ("pow", BinaryOp::Pow),
    ("and_", BinaryOp::BitAnd),
    ("or_", BinaryOp::BitOr),
    ("xor", BinaryOp::BitXor),
];

/// The first and last names of a path. The submodules between them seldom matter.
fn ends(path: &str) -> (&str, &str) {
    (path.split('.').next().unwrap_or(path), path.rsplit('.').next().unwrap_or(path))
}

/// The constant that a path names, or else the path itself under its module's alias.
pub fn resolve(path: &str, span: Span) -> Value {
    let (module, name) = ends(path);
    let alias = ALIASES.iter().find(|(full, _)| *full == module).map_or(module, |(_, alias)| alias);
    let parent = path.rsplit('.').nth(1).unwrap_or_default();
    let float = |value| Some(Kind::Number(Number::Float(value)));
    let constant = match (alias, name) {
        ("lp", "auto") => Some(Kind::Auto),
        ("lp", "PRIVATE" | "LOCAL" | "GLOBAL" | "WORKITEM" | "SUBGROUP" | "WORKGROUP") => {
            return Value::string(&name.to_lowercase(), span);
        }
        ("lp", "ALL") if parent == "CountGranularity" => {
            return Value::list(statistics::GRANULARITIES.map(|it| Value::string(it, span)).into(), span);
        }
        ("lp", "MOST_RECENT_LANGUAGE_VERSION") => {
            return Value::tuple(vec![Value::integer(2018, span), Value::integer(2, span)], span);
        }
        ("np" | "math", "pi") => float(std::f64::consts::PI),
        ("np" | "math", "e") => float(std::f64::consts::E),
        ("np" | "math", "inf") | ("np", "Inf" | "Infinity" | "infty") => float(f64::INFINITY),
        ("np" | "math", "nan") | ("np", "NaN" | "NAN") => float(f64::NAN),
        ("np", _) if parent == module => Scalar::from_numpy(name).map(|scalar| Kind::Dtype(scalar.into())),
        ("ml_dtypes", "bfloat16") => Some(Kind::Dtype(Scalar::BF16.into())),
        _ if parent == "cltypes" || parent == "vec" => ir::kernel::Dtype::from_opencl(name).map(Kind::Dtype),
        ("string", "ascii_lowercase") => return Value::string(&String::from_iter('a'..='z'), span),
        _ => None,
    };
    constant.unwrap_or_else(|| Kind::Path(Name::new(format!("{alias}{}", &path[module.len()..])))).at(span)
}

/// Whether `from module import *` brings `name`.
pub fn exports(module: &str, name: &str) -> bool {
    let value = resolve(&format!("{module}.{name}"), Span::NONE);
    let Kind::Path(path) = &value.kind else { return true };
    match ends(path).0 {
        "lp" | "ls" => library::knows(name),
        "np" | "math" => !super::builtins::is_builtin(name),
        "pymbolic" => pymbolic::NAMES.split(' ').any(|known| known == name),
        _ => false,
    }
}

/// The error for using a path as a value.
pub fn not_a_value(path: &str, span: Span) -> Diagnostic {
    match ends(path) {
        ("np", name)
            if ["float", "int", "uint", "complex"]
                .iter()
                .any(|stem| strsim::osa_distance(name.trim_end_matches(char::is_numeric), stem) <= 1) =>
        {
            Diagnostic::unknown(span, "dtype", name, Scalar::ALL.map(Scalar::name))
        }
        ("lp", name) if path.contains(".AddressSpace.") => {
            Diagnostic::unknown(span, "address space", name, ["PRIVATE", "LOCAL", "GLOBAL"])
        }
        _ => unevaluated(span, format_args!("`{path}`")),
    }
}

impl Evaluator<'_> {
    pub fn call_path(&mut self, path: &str, callee: Span, arguments: Arguments) -> Result<Value> {
        let (span, (module, name)) = (arguments.span, ends(path));
        if path != "len" {
            self.budget.spend(arguments.all().map(Value::weight).sum(), span)?;
        }
        match (module, name) {
            ("lp" | "ls", _) => self.call_loopy(module, name, callee, arguments),
            ("np" | "cl", _) => self.call_numpy(path, arguments),
            ("isl", "BasicSet" | "Set" | "BasicMap" | "Map" | "read_from_str") | ("textwrap", "dedent") => {
                let text = arguments.positional.iter().find(|value| value.as_str().is_some());
                Ok(Kind::String(text.map_or_else(|| arguments.get(0)?.text(), Value::text)?).at(span))
            }
            ("pymbolic", _) => pymbolic::call(name, &arguments),
            ("operator", _) if let Some((_, op)) = OPERATORS.iter().find(|it| it.0 == name) => {
                binary(*op, arguments.get(0)?, arguments.get(1)?, span, &self.budget)
            }
            (OWN_TAGS, _) => Ok(Value::object(OWN_TAG, Name::new(name), span)),
            ("dict", "fromkeys") => self.call_builtin(name, arguments),
            ("dataclasses", "replace") | ("set" | "frozenset" | "str", _) if module != path => {
                let name = Name::new(if module == "dataclasses" { "copy" } else { name });
                let method = self.attribute(arguments.get(0)?, &name, callee)?;
                self.call(&method, Arguments { positional: arguments.positional[1..].to_vec(), ..arguments })
            }
            // A kernel comes back from its pickle as it was.
            ("pickle", "dumps" | "loads") if arguments.get(0)?.stands_for_kernel() => {
                arguments.get(0).cloned()
            }
            (
                "math" | "itertools" | "functools" | "collections" | "copy" | "immutables" | "constantdict"
                | "immutabledict" | "pyrsistent",
                _,
            ) => self.call_builtin(name, arguments),
            _ if module == path => self.call_builtin(name, arguments),
            _ => Err(unevaluated(span, format_args!("`{path}`"))),
        }
    }
}
