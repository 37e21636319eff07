//! `make_einsum`.

use base::{Diagnostic, Result};

use crate::build::Source;
use crate::kernel::Kernel;
use crate::notation::Text;
use crate::step::{Call, Declared, KernelKeywords, Make, Names, Parents, Spanned};

parameters! {
    pub struct MakeEinsum {
        spec: Spanned<Text>,
        arg_names: Names,
        *,
        ..keywords: KernelKeywords,
    }
}

impl Declared for MakeEinsum {
    const NAME: &str = "lp.make_einsum";
    const HELP: &str = "Makes a kernel from a formula in numpy's `einsum` notation, which must have its \
        `->`. The result is `out`, and the index `i` runs up to `Ni`. The keywords are those of \
        `make_kernel`.";
    const EXAMPLE: &str = r#"knl = lp.make_einsum("ik,kj->ij", ("a", "b"))"#;
}

impl Make for MakeEinsum {
    fn make(&self, _: Parents, call: &mut Call) -> Result<Kernel> {
        let Self { spec, arg_names: names, keywords } = self;
        let refuse =
            |message: String| Diagnostic::error(spec.span, message).hint("a matrix product is \"ik,kj->ij\"");
        let formula = spec.as_str().replace(' ', "");
        let (inputs, output) =
            formula.split_once("->").ok_or_else(|| refuse("this formula has no `->`".to_owned()))?;
        if let Some(other) =
            inputs.chars().filter(|&c| c != ',').chain(output.chars()).find(|c| !c.is_ascii_alphabetic())
        {
            return Err(refuse(format!("`{other}` is not an index: each is one letter")));
        }
        if let Some((_, index)) =
            output.char_indices().find(|&(at, index)| !inputs.contains(index) || output[..at].contains(index))
        {
            return Err(refuse(format!(
                "the result's index `{index}` must occur once there, and in an operand too"
            )));
        }
        let (operands, arrays) = (inputs.split(',').collect::<Vec<_>>(), &names.items);
        if operands.len() != arrays.len() {
            return Err(Diagnostic::error(
                names.span,
                format!("the formula has {} operands, and each needs a name", operands.len()),
            ));
        }

        let mut indices = output.to_owned();
        for index in inputs.chars().filter(|&c| c != ',') {
            indices.extend((!indices.contains(index)).then_some(index));
        }
        let list = |letters: &str| letters.chars().map(String::from).collect::<Vec<_>>().join(", ");
        let factors: Vec<String> = arrays
            .iter()
            .zip(&operands)
            .map(|(array, operand)| format!("{}[{}]", array.name, list(operand)))
            .collect();
        let value = match &indices[output.len()..] {
            "" => factors.join("*"),
            summed => format!("sum([{}], {})", list(summed), factors.join("*")),
        };
        let bounds: Vec<String> = indices.chars().map(|index| format!("0 <= {index} < N{index}")).collect();
        let domain = format!("{{[{}]: {}}}", list(&indices), bounds.join(" and "));
        let source = Source::generated(&domain, &format!("out[{}] = {value}", list(output)), spec.span)?;
        keywords.build(source, &format!("einsum{}to{}_kernel", indices.len(), output.len()), call)
    }
}
