//! The vector types of gcc and clang, in which C has its `vec` loops.
//!
//! What they have no operator for is a macro. A function would draw a warning on a machine with narrower vectors,
//! since it would pass them in another way there.

use base::Name;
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
        // Braces do not hide a comma from the preprocessor.
        let whole = |text: String| if text.contains('{') { format!("({text})") } else { text };
        let texts: Vec<_> = args.iter().map(|arg| whole(self.term(arg).text)).collect();
        Spelt::atom(format!("{}({})", self.vector_macro(which, dtype, args.len()), texts.join(", ")))
    }

    /// The name of a macro that takes so many operands. It is defined when it is first asked for.
    fn vector_macro(&mut self, which: VectorMacro, dtype: &Dtype, count: usize) -> String {
        let (vector, parameters) = (self.value_type(dtype), &["a", "b", "c"][..count.min(3)]);
        let stem = match which {
            VectorMacro::Splat => "splat".into(),
            VectorMacro::Select => "select".into(),
            VectorMacro::Function(function) => math_name(function),
        };
        let name = self.names.variable(&Name::new(format!("{stem}_{vector}."))).to_string();
        if self.preamble.helper_names.insert(name.clone()) {
            let head = format!("#define {name}({})", parameters.join(", "));
            let define =
                |lines: &str| format!("{head} __extension__({{\n{lines} }})").replace('\n', " \\\n  ");
            let mut definition = define(&self.macro_lines(which, dtype, parameters));
            if let (VectorMacro::Function(Math::Sqrt), 16..) = (which, dtype.bytes()) {
                // Since `sqrt` may set `errno`, no compiler makes one instruction of the loop.
                let feature = if dtype.bytes() == 64 { "__AVX512F__" } else { "__AVX__" };
                let letter = if dtype.element() == Some(Scalar::F32) { 's' } else { 'd' };
                let at_once =
                    format!("{vector} _a = (a);\n__asm__(\"vsqrtp{letter} %0, %0\" : \"+v\"(_a));\n_a;");
                definition = format!("#ifdef {feature}\n{}\n#else\n{definition}\n#endif", define(&at_once));
            }
            self.preamble.helpers.push(definition);
        }
        name
    }

    /// The statements of a macro, of which the last gives its value. No other identifier starts with `_`.
    fn macro_lines(&mut self, which: VectorMacro, dtype: &Dtype, parameters: &[&str]) -> String {
        let (vector, scalar) = (self.value_type(dtype), dtype.element().unwrap_or(Scalar::F32));
        let listed =
            |each: &str| parameters.iter().map(|it| each.replace('#', it)).collect::<Vec<_>>().join(", ");
        let operands = format!("{vector} {};", listed("_# = (#)"));
        match which {
            // Subtracting zero keeps every value, and the sign of a zero too.
            VectorMacro::Splat => format!("(a) - ({vector}){{0}};"),
            VectorMacro::Select => {
                let mask = self.value_type(&mask_type(dtype));
                let bits = listed(&format!("_bits_# = ({mask})(#)"));
                format!("{mask} {bits};\n({vector})((_bits_a & _bits_b) | (~_bits_a & _bits_c));")
            }
            VectorMacro::Function(function @ (Math::Min | Math::Max)) => {
                let select = self.vector_macro(VectorMacro::Select, dtype, 3);
                let sign = if function == Math::Min { '<' } else { '>' };
                let or_nan = if scalar.is_float() { " | (_a != _a)" } else { "" };
                format!("{operands}\n{select}((_b {sign} _a){or_nan}, _b, _a);")
            }
            VectorMacro::Function(function) => {
                let call = format!("{}({})", self.function(&math_name(function), scalar), listed("_#[_at]"));
                format!(
                    "{operands}\nfor (int _at = 0; _at < {}; ++_at) _a[_at] = {call};\n_a;",
                    dtype.lanes()
                )
            }
        }
    }
}
