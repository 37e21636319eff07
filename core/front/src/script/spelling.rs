//! The classes of loopy's that are other ways to write a string, a dtype or a kernel.

use base::Result;

use super::Value;
use super::arguments::Arguments;
use super::kernels::Made;
use super::modules::OWN_TAG;
use super::pymbolic::{cast, chain, form};
use super::strings::symbolic;
use super::value::{Kind, unevaluated};

/// Each class with its parameters and its spelling, as for [`form`].
const FORMS: [(&str, &str, &str); 33] = [
    ("Id", "glob", "id:@"),
    ("Tagged", "glob", "tag:@"),
    ("Writes", "glob", "writes:@"),
    ("Reads", "glob", "reads:@"),
    ("Iname", "glob", "iname:@"),
    ("InKernel", "glob", "in_kernel:@"),
    ("All", "", "id:*"),
    ("Not", "child", "not (@)"),
    ("GroupInameTag", "axis", "g.@"),
    ("LocalInameTag", "axis", "l.@"),
    ("AutoFitLocalInameTag", "", "l.auto"),
    ("UnrollTag", "", "unr"),
    ("UnrolledIlpTag", "", "ilp"),
    ("LoopedIlpTag", "", "ilp.seq"),
    ("VectorizeTag", "", "vec"),
    ("ForceSequentialTag", "", "for"),
    ("InOrderSequentialSequentialTag", "", "ord"),
    ("UseStreamingStoreTag", "", "streaming_store"),
    ("FixedStrideArrayDimTag", "stride", "stride:@"),
    ("VectorArrayDimTag", "", "vec"),
    ("SeparateArrayArrayDimTag", "", "sep"),
    ("SumReductionOperation", "", "sum"),
    ("ProductReductionOperation", "", "product"),
    ("MinReductionOperation", "", "min"),
    ("MaxReductionOperation", "", "max"),
    ("AnyReductionOperation", "", "any"),
    ("AllReductionOperation", "", "all"),
    ("ArgMinReductionOperation", "", "argmin"),
    ("ArgMaxReductionOperation", "", "argmax"),
    ("SegmentedSumReductionOperation", "", "segmented(sum)"),
    ("SegmentedProductReductionOperation", "", "segmented(product)"),
    ("LinearSubscript", "aggregate index", "@[[@]]"),
    ("parse", "expr_str", "@"),
];

pub fn spell(name: &str, arguments: &Arguments) -> Result<Value> {
    let span = arguments.span;
    if let Some((_, parameters, syntax)) = FORMS.iter().find(|form| form.0 == name) {
        return form(parameters, syntax, arguments);
    }
    let names = |index, name| -> Result<Value> {
        let names = arguments.required(index, name)?.names()?;
        Ok(Value::string(&Vec::from_iter(names.iter().map(|named| named.name.as_str())).join(", "), span))
    };
    let first = || arguments.all().next().cloned().unwrap_or(Kind::None.at(span));
    match name {
        "And" => chain("and", "id:*", &first().items()?, span),
        "Or" => chain("or", "not id:*", &first().items()?, span),
        "ObjTagged" if first().description() == OWN_TAG => {
            symbolic(&["tag:"], &[Value::string(&first().name()?.name, span)], span)
        }
        "ObjTagged" => symbolic(&["tag:"], &[first()], span),
        "Reduction" => {
            let is_simultaneous =
                arguments.optional(3, "allow_simultaneous").map_or(Ok(false), Value::bool)?;
            let (operation, operand) = (arguments.required(0, "operation")?, arguments.required(2, "expr")?);
            let operands = operand.items().unwrap_or_else(|_| vec![operand.clone()]);
            let parts = [operation.clone(), names(1, "inames")?, chain(",", "", &operands, span)?];
            symbolic(
                &[if is_simultaneous { "simul_reduce(" } else { "reduce(" }, ", (", "), ", ")"],
                &parts,
                span,
            )
        }
        "SubArrayRef" => {
            let parts = [names(0, "swept_inames")?, arguments.required(1, "subscript")?.clone()];
            symbolic(&["[", "]: "], &parts, span)
        }
        "TypeCast" => cast(arguments.required(0, "type")?.dtype()?, arguments.required(1, "child")?, span),
        "TaggedVariable" => {
            symbolic(&["", "$"], &[arguments.required(0, "name")?.clone(), names(1, "tags")?], span)
        }
        "NumpyType" | "AtomicNumpyType" | "to_loopy_type" => {
            Ok(first().dtype().map_or_else(|_| first(), |dtype| Kind::Dtype(dtype).at(span)))
        }
        "HappensAfter" if arguments.optional(1, "instances_rel").is_some() => {
            Err(unevaluated(span, "a dependency between particular iterations"))
        }
        "make_program" if let Kind::Kernel(made) = first().kind => {
            Ok(Kind::Kernel(Made { is_part: false, ..made }).at(span))
        }
        "generate_loop_schedules" => Ok(Value::list(vec![first()], span)),
        _ => Ok(first()),
    }
}
