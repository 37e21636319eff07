//! How the C function that a kernel was imported from is called.

use base::Name;

use super::Variable;

/// All its text is the importer's, made of C's own words, numbers and plain identifiers.
#[derive(Clone, Debug, PartialEq)]
pub struct Heading {
    pub name: Name,
    /// The type that it returns.
    pub returns: String,
    /// The name and the declaration of each parameter.
    pub parameters: Vec<(Name, String)>,
    /// The same for the variables at file scope that it uses.
    pub globals: Vec<(Name, String)>,
    /// Those that its types need.
    pub headers: Vec<&'static str>,
    /// What must hold of sizes that are wider than an `int`.
    pub conditions: Vec<String>,
    pub arguments: Vec<Supplied>,
    /// The kernel's arguments as they were imported, to tell whether a step has changed one.
    pub imported: Vec<Variable>,
}

/// One argument of the kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Supplied {
    pub name: Name,
    pub by: Supplier,
    /// The lengths that its axes have in memory, where the kernel sees only a part of them.
    pub lengths: Vec<(usize, i64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Supplier {
    /// A parameter or a global. Unless it is `exact`, its type is not spelt as the kernel's is.
    Variable {
        name: Name,
        is_scalar: bool,
        is_exact: bool,
    },
    Macro(i64),
    /// The function returns it.
    Result,
    /// An array of the function's own.
    Local,
}

impl Heading {
    /// A function with no parameters.
    pub fn new(name: Name) -> Self {
        let (returns, parameters, globals, headers, conditions, arguments, imported) = Default::default();
        Self { name, returns, parameters, globals, headers, conditions, arguments, imported }
    }
}
