//! `make_kernel` and `make_function`: reading their arguments.

use base::sets::with_budget;
use base::{Diagnostic, Name, Result};
use ir::build::declaration::Declaration;
use ir::build::{Source, build};
use ir::kernel::{Kernel, Priority, Rule};
use ir::notation::{Instruction, parse_domain};

use super::declarations::is_fortran;
use super::{assume, fix_parameters};
use crate::script::{Body, Call, Function, Value};
use crate::transform::reading::one_or_many;

/// The most set work for projecting one kernel's domains and inferring its shapes.
const MAX_CREATION_WORK: u64 = 30_000_000;

/// The parameters of a function that makes a kernel: its own, then the keywords that they all share.
macro_rules! with_keywords {
    ($own:literal) => {
        concat!(
            $own,
            ", *, name=\"loopy_kernel\", assumptions=\"\", seq_dependencies=False, fixed_parameters=None, \
             default_order=\"C\", default_offset=None, index_dtype=None, loop_priority=None, \
             temporary_variables=None, substitutions=None, iname_slab_increments=None, options=\"\", \
             silenced_warnings=(), target=None, lang_version=None, tags=None, preambles=(), \
             preamble_generators=(), symbol_manglers=()"
        )
    };
}
pub(super) use with_keywords;

pub const MAKE_KERNEL: Function = Function {
    name: "lp.make_kernel",
    parameters: with_keywords!("domains, instructions, kernel_data=[...]"),
    help: "Makes a kernel from loop domains and statements. `domains` is a set in isl's notation, or a list of \
           them. `kernel_data` declares arguments and temporaries, and `...` in it infers the rest. A statement \
           that reads a variable with exactly one writer runs after that writer; with `seq_dependencies=True` \
           each runs after the one above it instead.",
    example: r#"knl = lp.make_kernel(
    "{[i, k]: 0 <= i, k < n}",
    "y[i] = sum(k, a[i, k]*x[k])",
    assumptions="n >= 1")"#,
    body: Body::Step(|call| make(call, false)),
};

pub const MAKE_FUNCTION: Function = Function {
    name: "lp.make_function",
    parameters: MAKE_KERNEL.parameters,
    help: "Makes a kernel for other kernels to call. A call passes its inputs in the order of its arguments, and \
           assigns its outputs in that order too. `merge` puts it together with its caller.",
    example: r#"twice = lp.make_function("{[j]: 0 <= j < 3}", "y[j] = 2*x[j]", name="twice")
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p, q < 3}", "[p]: b[i, p] = twice([q]: a[i, q])")
knl = lp.merge([knl, twice])"#,
    body: Body::Step(|call| make(call, true)),
};

fn make(call: &mut Call, is_function: bool) -> Result<Kernel> {
    let mut source = Source::default();
    for domain in one_or_many(&call.get("domains")?) {
        source.domains.push(parse_domain(&domain.text()?)?);
    }
    for item in one_or_many(&call.get("instructions")?) {
        read_instruction(&item, &mut source)?;
    }
    source.listing.finish()?;
    if let Some(data) = call.optional("kernel_data")? {
        read_kernel_data(&data, &mut source)?;
    }
    let kernel = make_with_keywords(call, source, "loopy_kernel")?;
    Ok(Kernel { is_function, ..kernel })
}

/// Builds the kernel under the keywords that [`with_keywords`] lists.
pub(super) fn make_with_keywords(call: &mut Call, mut source: Source, name: &str) -> Result<Kernel> {
    let name =
        call.optional("name")?.map_or(Ok(Name::new(name)), |name| name.name().map(|named| named.name))?;
    for (_, rule) in entries(call, "substitutions")? {
        read_instruction(&rule, &mut source)?;
    }
    for (_, temporary) in entries(call, "temporary_variables")? {
        source.declarations.extend(declared(&temporary)?);
    }
    if let Some(assumptions) = call.optional("assumptions")? {
        source.assumptions = assume::read(&assumptions)?;
    }
    source.in_sequence = call.flag("seq_dependencies", false)?;
    source.fortran = call.optional("default_order")?.map_or(Ok(false), |order| is_fortran(&order))?;
    if let Some(dtype) = call.optional("index_dtype")? {
        if !dtype.dtype()?.as_scalar().is_some_and(|scalar| scalar.is_signed()) {
            return Err(Diagnostic::error(dtype.span, "`index_dtype` must be a signed integer type"));
        }
        source.size_type = Some(dtype.dtype()?);
    }

    let mut notes = Vec::new();
    let mut kernel = with_budget(MAX_CREATION_WORK, || build(name, source, call.span, &mut notes))?;
    notes.into_iter().for_each(|note| call.report(note));
    for (name, value) in entries(call, "fixed_parameters")? {
        fix_parameters::fix(&mut kernel, &name.name()?, &value)?;
    }
    read_loop_keywords(call, &mut kernel)?;
    note_ignored_text(call);
    Ok(kernel)
}

fn entries(call: &Call, parameter: &str) -> Result<Vec<(Value, Value)>> {
    call.optional(parameter)?.map_or(Ok(Vec::new()), |dict| dict.entries())
}

fn read_instruction(item: &Value, source: &mut Source) -> Result<()> {
    if let Some(instruction) = item.downcast::<Instruction>() {
        return source.listing.push(Instruction::clone(&instruction));
    }
    match item.downcast::<Rule>() {
        Some(rule) => source.listing.push_rule(Rule::clone(&rule)),
        None => source.listing.read(&item.text()?),
    }
}

fn read_kernel_data(data: &Value, source: &mut Source) -> Result<()> {
    source.is_complete = true;
    for item in one_or_many(data) {
        if item.is_ellipsis() {
            source.is_complete = false;
        } else if let Ok(text) = item.text() {
            for field in text.fields(',') {
                match field.as_str() {
                    "..." => source.is_complete = false,
                    name => source
                        .declarations
                        .push(Declaration::by_name(Value::string(name, field.span()).name()?)),
                }
            }
        } else {
            source.declarations.extend(declared(&item)?);
        }
    }
    Ok(())
}

fn declared(item: &Value) -> Result<Vec<Declaration>> {
    let declarations = item.downcast::<Vec<Declaration>>().ok_or_else(|| {
        Diagnostic::error(item.span, "this declares no argument or temporary")
            .hint("give an `lp.GlobalArg`, an `lp.ValueArg`, an `lp.TemporaryVariable`, a name or `...`")
    })?;
    Ok(declarations.to_vec())
}

fn read_loop_keywords(call: &Call, kernel: &mut Kernel) -> Result<()> {
    for nest in call.optional("loop_priority")?.iter().flat_map(one_or_many) {
        let found = |iname: &ir::notation::Named| Ok(kernel.find_iname(&iname.name, iname.span)?.name);
        let inames = nest.names()?.iter().map(found).collect::<Result<_>>()?;
        kernel.priorities.push(Priority { inames, span: nest.span });
    }
    for (iname, slabs) in entries(call, "iname_slab_increments")? {
        let name = kernel.find_iname(&iname.name()?.name, iname.span)?.name;
        let counts: Option<Vec<u32>> =
            slabs.items()?.iter().map(|count| count.int().ok()?.try_into().ok()).collect();
        let (Some(&[first, last]), Some(iname)) = (counts.as_deref(), kernel.iname_mut(&name)) else {
            return Err(Diagnostic::error(slabs.span, "slabs are two counts, such as `(0, 1)`"));
        };
        iname.slabs = (first, last);
    }
    Ok(())
}

fn note_ignored_text(call: &mut Call) {
    for parameter in ["preambles", "preamble_generators", "symbol_manglers"] {
        let span = match call.optional(parameter) {
            Ok(Some(value)) if !value.items().is_ok_and(|items| items.is_empty()) => value.span,
            Ok(_) => continue,
            Err(_) => call.span,
        };
        let message = format!("`{parameter}` is ignored: no text from a script goes into the generated code");
        call.report(Diagnostic::note(span, message).hint("structs are declared from their dtypes"));
    }
}
