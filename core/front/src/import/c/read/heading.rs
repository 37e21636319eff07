//! What it takes for generated code to replace the function, or why none can.

use base::Name;
use ir::kernel::{Heading, Scalar, Supplied, Supplier};

use super::CReader;
use super::places::Object;
use crate::import::builder::Life;
use crate::import::c::standard;
use crate::import::c::syntax::{CType, Declared, Function, Kind, Length, Node};
use crate::import::nest::{NestVariable, Visibility};
use crate::import::words::is_listed;

/// The error is a clause that follows "since".
type Kept<T> = Result<T, String>;

impl CReader<'_> {
    /// `variables` are those of the finished nest.
    pub(super) fn heading(&self, function: &Function, variables: &[NestVariable]) -> Kept<Heading> {
        self.is_replaceable(function)?;
        if let Some(name) = self.dropped_global(variables) {
            return Err(format!("the kernel does not leave a loop's last count in the global `{name}`"));
        }
        let mut heading = Heading::new(plain(function.name)?);
        heading.returns = match function.returns {
            CType::Void | CType::Number(Some(_)) => spelt_base(function.base, &mut heading),
            _ => return Err("it returns no plain number".to_owned()),
        };
        // A global may give the length of a parameter, so these come first.
        for variable in variables.iter().filter(|it| it.visibility != Visibility::Scratch) {
            let by = self.supplier(variable, &mut heading)?;
            heading.arguments.push(Supplied { name: variable.name, by, lengths: Vec::new() });
        }
        for declared in function.parameters.iter().filter_map(Node::declared) {
            let declaration = self.spelt(declared, &mut heading)?;
            if heading.globals.iter().any(|it| it.0 == declaration.0) {
                return Err(format!("it uses a global `{}`, which a parameter hides", declared.name));
            }
            heading.parameters.push(declaration);
        }
        Ok(heading)
    }

    fn is_replaceable(&self, function: &Function) -> Kept<()> {
        let program = self.program;
        let lasting = program.globals.iter().chain(self.statics.iter().map(|(node, _)| node));
        let is_moved =
            |it: &&Declared| matches!(it.ty, CType::Pointer(_)) && program.uses.of(it.name).is_assigned();
        if function.name == "main" {
            Err("it is a whole program".to_owned())
        } else if program.extent.omits_code {
            Err("the nest is only a part of it".to_owned())
        } else if program.uses.is_foreign() {
            Err("it prints".to_owned())
        } else if let Some(pointer) = lasting.filter_map(|it| it.declared()).find(is_moved) {
            Err(format!("it sets the pointer `{}`, which outlives the call", pointer.name))
        } else {
            Ok(())
        }
    }

    /// A global that the function sets and the nest does not, as it is only a counter there. Other code may read it.
    fn dropped_global(&self, variables: &[NestVariable]) -> Option<&str> {
        let is_dropped = |id| {
            self.builder.is_written(id) && variables.iter().all(|it| it.symbol != self.builder.name_of(id))
        };
        let mut lasting = self.objects.iter().filter(|it| it.life == Life::Outer);
        lasting.find(|it| it.symbol.is_some_and(is_dropped)).map(|it| it.name)
    }

    fn supplier(&self, variable: &NestVariable, heading: &mut Heading) -> Kept<Supplier> {
        let is_its = |it: &&Object| it.symbol.is_some_and(|id| self.builder.name_of(id) == variable.symbol);
        let unknown = || format!("its caller does not give it `{}`", variable.name);
        let object = self.objects.iter().find(is_its).ok_or_else(unknown)?;
        let (name, program) = (object.name, self.program);
        let is_own = |it: &&Declared| it.name == name && it.span == object.span;
        let declared = match (object.life, variable.default) {
            (Life::Result, _) => return Ok(Supplier::Result),
            (Life::Local, _) => return Ok(Supplier::Local),
            (Life::Outer, Some(value)) if self.sizes.contains_key(name) => return Ok(Supplier::Macro(value)),
            _ if object.symbol.is_some_and(|id| self.builder.is_initialised(id)) => {
                return Err(format!(
                    "`{name}` keeps its value between calls, and the kernel is only the first"
                ));
            }
            (Life::Parameter, _) => {
                program.function.iter().flat_map(|it| &*it.parameters).filter_map(Node::declared).find(is_own)
            }
            _ => program.globals.iter().filter_map(|it| it.declared()).find(is_own),
        };
        let declared =
            declared.ok_or_else(|| match program.unit.structs.is_empty() || !name.contains('_') {
                true => unknown(),
                false => format!("`{name}` is a field of a struct"),
            })?;
        if variable.shape.iter().skip(1).any(Option::is_none) {
            return Err(format!("the rows of `{name}` have no one known length"));
        }
        if object.life != Life::Parameter {
            let declaration = self.spelt(declared, heading)?;
            heading.globals.push(declaration);
        }
        let (is_scalar, base) = (declared.ty.inner().is_none(), declared.base.trim_start_matches("const "));
        let is_exact = declared.ty.layers().count() <= 2 && is_listed("int unsigned float double", base);
        let own = if let CType::Number(own) = declared.ty { own } else { None };
        let is_narrowed = own.is_some() && own != variable.dtype;
        if is_narrowed {
            heading.headers.push("limits.h");
            let lower = own.filter(|it| !it.is_unsigned()).map(|_| format!("INT_MIN <= {name} && "));
            heading.conditions.push(format!("{}{name} <= INT_MAX", lower.unwrap_or_default()));
        }
        Ok(Supplier::Variable { name: plain(name)?, is_scalar, is_exact: is_exact && !is_narrowed })
    }

    /// A declaration without its typedefs and macros.
    fn spelt(&self, declared: &Declared, heading: &mut Heading) -> Kept<(Name, String)> {
        let (name, object) = (
            declared.name,
            self.objects.iter().find(|it| (it.name, it.span) == (declared.name, declared.span)),
        );
        let mut resolved = object.into_iter().flat_map(|it| it.ty.layers());
        let mut text = plain(name)?.to_string();
        for (depth, layer) in declared.ty.layers().enumerate() {
            let known = resolved.next().and_then(CType::length).and_then(|it| it.as_int());
            match layer {
                CType::Number(Some(_)) | CType::Void => {}
                CType::Pointer(_) if depth == 0 => text.insert(0, '*'),
                CType::Array(_, length) => {
                    let written =
                        if let Length::Written(node) = length { formula(node, heading) } else { None };
                    let length =
                        written.or(known.map(|it| it.to_string())).or((depth == 0).then(String::new));
                    let length =
                        length.ok_or_else(|| format!("the rows of `{name}` have no plain length"))?;
                    text = if text.starts_with('*') {
                        format!("({text})[{length}]")
                    } else {
                        format!("{text}[{length}]")
                    };
                }
                CType::Pointer(_) => return Err(format!("the rows of `{name}` may lie anywhere in memory")),
                CType::Struct(_) => return Err(format!("`{name}` is a struct")),
                _ => return Err(format!("the type of `{name}` is not known")),
            }
        }
        Ok((name.into(), format!("{} {text}", spelt_base(declared.base, heading))))
    }
}

/// The only text of the user's that reaches the code.
fn plain(name: &str) -> Kept<Name> {
    let is_plain = !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    if is_plain { Ok(name.into()) } else { Err(format!("`{name}` is no plain name")) }
}

fn spelt_base(base: &str, heading: &mut Heading) -> String {
    heading.headers.extend(base.split(' ').filter_map(standard::header_of_type));
    base.to_owned()
}

/// A length in terms of numbers and of what has been declared so far.
fn formula(node: &Node, heading: &Heading) -> Option<String> {
    if let Some((value, _)) = node.constant() {
        return Some(value.to_string()).filter(|_| Scalar::I32.holds(value.into()));
    }
    let operand = |part: &Node| {
        let is_compound = part.constant().map_or(part.name().is_none(), |(value, _)| value < 0);
        formula(part, heading).map(|text| if is_compound { format!("({text})") } else { text })
    };
    let mut declared = heading.parameters.iter().chain(&heading.globals);
    match (&node.kind, &node.parts[..]) {
        (Kind::Name(name), _) => declared.find(|it| it.0 == **name).map(|it| it.0.to_string()),
        (Kind::Infix(op), [a, b]) if *op != "," => Some(format!("{} {op} {}", operand(a)?, operand(b)?)),
        (Kind::Choice, [test, a, b]) => {
            Some(format!("{} ? {} : {}", operand(test)?, operand(a)?, operand(b)?))
        }
        _ => None,
    }
}
