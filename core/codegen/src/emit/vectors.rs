//! The vector types of gcc and clang, in which C has its `vec` loops.
//!
//! What they have no operator for is a macro. A function would draw a warning on a machine with narrower vectors,
//! since it would pass them in another way there.

use ir::kernel::{Dtype, Scalar};
use ir::typed::{Math, Term};

use super::Emitter;
use super::spelt::Spelt;
use crate::library::math_name;
use crate::program::{Routine, Stmt};
use crate::terms::fold::mask_type;

/// What a macro does to its vectors.
#[derive(Clone, Copy)]
pub(super) enum VectorMacro {
    /// Makes a vector of one scalar.
    Splat,
    /// Takes its second operand in the lanes where its first is set, and its third in the others.
    Select,
    Function(Math),
}

impl Emitter<'_> {
    /// Whether values of this type are such vectors.
    pub(super) fn is_extended(&self, dtype: &Dtype) -> bool {
        self.program.extends_vectors && dtype.lanes() > 1
    }

    /// A pointer to it may point at any element of an array of scalars.
    pub(super) fn extended_definition(name: &str, lane: &str, dtype: &Dtype) -> String {
        let (size, alignment) = (dtype.bytes(), dtype.member_type(0).bytes());
        format!(
            "typedef {lane} {name} __attribute__((vector_size({size}), aligned({alignment}), may_alias));"
        )
    }

    /// Where it prefers vectors of 256 bits, clang would take each longer one as two, and run out of registers.
    pub(super) fn allow_long_vectors(&mut self, routine: &Routine) {
        let mut has_long = false;
        if self.program.extends_vectors {
            Stmt::walk_terms(&routine.body, &mut |term| has_long |= term.dtype.bytes() > 32);
        }
        if has_long {
            self.out.verbatim("#ifdef __clang__\n__attribute__((min_vector_width(512)))\n#endif");
        }
    }

    #[inline(never)]
    pub(super) fn vector_call(&mut self, which: VectorMacro, dtype: &Dtype, args: &[&Term]) -> Spelt {
        let texts: Vec<_> = args.iter().map(|arg| self.term(arg).text).collect();
        Spelt::atom(format!("{}({})", self.vector_macro(which, dtype, args.len()), texts.join(", ")))
    }

    /// The name of a macro, which is defined when it is first asked for. No other identifier starts with `_`.
    fn vector_macro(&mut self, which: VectorMacro, dtype: &Dtype, count: usize) -> String {
        let (vector, scalar) = (self.value_type(dtype), dtype.element().unwrap_or(Scalar::F32));
        let wanted = match which {
            VectorMacro::Splat => format!("splat_{vector}"),
            VectorMacro::Select => format!("select_{vector}"),
            VectorMacro::Function(function) => format!("{}_{vector}", math_name(function)),
        };
        let name = self.names.variable(&base::Name::new(format!("{wanted}."))).to_string();
        if !self.preamble.helper_names.insert(name.clone()) {
            return name;
        }
        let parameters = &["a", "b", "c"][..count.min(3)];
        let listed = |each: &dyn Fn(&str) -> String| {
            parameters.iter().map(|it| each(it)).collect::<Vec<_>>().join(", ")
        };
        let operands = format!("{vector} {};", listed(&|it| format!("_{it} = ({it})")));
        let lines = match which {
            // Subtracting zero keeps every value, and the sign of a zero too.
            VectorMacro::Splat => vec![format!("(a) - ({vector}){{0}};")],
            VectorMacro::Select => {
                let mask = self.value_type(&mask_type(dtype));
                let bits = listed(&|it| format!("_bits_{it} = ({mask})({it})"));
                vec![
                    format!("{mask} {bits};"),
                    format!("({vector})((_bits_a & _bits_b) | (~_bits_a & _bits_c));"),
                ]
            }
            VectorMacro::Function(function @ (Math::Min | Math::Max)) => {
                let (select, sign) = (
                    self.vector_macro(VectorMacro::Select, dtype, 3),
                    if function == Math::Min { '<' } else { '>' },
                );
                let is_better = if scalar.is_float() {
                    format!("(_b {sign} _a) | (_a != _a)")
                } else {
                    format!("_b {sign} _a")
                };
                vec![operands, format!("{select}({is_better}, _b, _a);")]
            }
            VectorMacro::Function(function) => {
                let (function, args) =
                    (self.function(&math_name(function), scalar), listed(&|it| format!("_{it}[_at]")));
                let each = format!(
                    "for (int _at = 0; _at < {}; ++_at) _a[_at] = {function}({args});",
                    dtype.lanes()
                );
                vec![operands, each, "_a;".into()]
            }
        };
        let head = format!("#define {name}({})", listed(&str::to_owned));
        self.preamble.helpers.push(format!("{head} __extension__({{ \\\n  {} }})", lines.join(" \\\n  ")));
        name
    }
}
