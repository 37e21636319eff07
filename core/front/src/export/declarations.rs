//! The arguments, temporaries and types of an exported script.

use base::Result;
use ir::kernel::{Dtype, Expr, Layout, Space, Struct, Variable, VariableKind};
use ir::typed::term_of;

use super::beyond_loopy;
use super::terms::Speller;
use crate::print::{self, string};

pub fn variables(speller: &mut Speller) -> Result<Vec<String>> {
    speller.kernel.variables.iter().map(|variable| declare(variable, speller)).collect()
}

fn declare(variable: &Variable, speller: &mut Speller) -> Result<String> {
    if variable.dtype.iter().flat_map(Dtype::parts).any(|part| part.scalar.is_half()) {
        return Err(beyond_loopy(variable.span, "a 16-bit float"));
    }
    let dtype = variable.dtype.as_ref().map_or("None".to_owned(), python_type);
    let mut parts = vec![string(&speller.name(&variable.name)), dtype.clone()];
    if !variable.is_value() {
        parts.push(format!(
            "shape={}",
            tuple(variable.axes.iter().filter_map(|axis| axis.length.as_ref()), speller)?
        ));
        parts.extend(layout(variable, speller)?);
        parts.extend(variable.atomic.then(|| "for_atomic=True".to_owned()));
    }
    let class = match &variable.kind {
        VariableKind::Value { .. } => "ValueArg",
        VariableKind::Array { is_input, is_output } => {
            for (key, flag) in [("is_input", is_input), ("is_output", is_output)] {
                parts.extend(flag.map(|flag| format!("{key}={}", if flag { "True" } else { "False" })));
            }
            "GlobalArg"
        }
        VariableKind::Temporary(temporary) => {
            let space = if temporary.initializer.is_some() { Space::Global } else { variable.space() };
            parts.push(format!("address_space=lp.AddressSpace.{}", format!("{space:?}").to_uppercase()));
            if let (Some(literals), Some(shape)) = (&temporary.initializer, variable.constant_shape()) {
                let numbers = literals.iter().map(print::number).collect::<Vec<_>>().join(", ");
                parts.push(format!(
                    "read_only=True, initializer=np.array([{numbers}], {dtype}).reshape({shape:?})"
                ));
            }
            "TemporaryVariable"
        }
    };
    Ok(format!("lp.{class}({})", parts.join(", ")))
}

/// An array is packed in C's order, unless it is in Fortran's or its strides bear on the result.
fn layout(variable: &Variable, speller: &mut Speller) -> Result<Option<String>> {
    if let Some(strides) = variable.strides().filter(|_| speller.flat.contains(&variable.name)) {
        return Ok(Some(format!("strides={}", tuple(&strides.strides, speller)?)));
    }
    let mut axes = variable.axes.iter().zip(0..);
    let is_fortran = variable.axes.len() > 1
        && axes.all(|(axis, level)| axis.layout == Layout::Nested { level, pad_to: 1 });
    Ok((is_fortran && variable.temporary().is_none()).then(|| "order=\"F\"".to_owned()))
}

fn tuple<'e>(lengths: impl IntoIterator<Item = &'e Expr>, speller: &mut Speller) -> Result<String> {
    let mut items = Vec::new();
    for length in lengths {
        let spelled = speller.term(&term_of(speller.kernel, length, &Dtype::I32)?)?;
        items.push(if spelled.parse::<i64>().is_ok() { spelled } else { string(&spelled) });
    }
    Ok(print::tuple(items))
}

fn python_type(dtype: &Dtype) -> String {
    match dtype {
        Dtype::Scalar(_) => print::dtype(dtype),
        Dtype::Vector(..) => format!("cltypes.{}", opencl_name(dtype)),
        Dtype::Struct(record) => format!("{}_dtype", record.name),
    }
}

pub fn opencl_name(dtype: &Dtype) -> String {
    match dtype {
        Dtype::Scalar(scalar) => scalar
            .opencl_name()
            .map_or_else(|| format!("c{}_t", opencl_name(&scalar.real().into())), str::to_owned),
        Dtype::Vector(scalar, lanes) => format!("{}{lanes}", opencl_name(&(*scalar).into())),
        Dtype::Struct(record) => record.name.to_string(),
    }
}

/// The lines that go before the kernel, and its `preambles` argument.
pub fn types(speller: &Speller) -> (String, String) {
    let mut used = Vec::new();
    speller
        .kernel
        .variables
        .iter()
        .filter_map(|variable| variable.dtype.as_ref())
        .for_each(|dtype| gather(dtype, &mut used));
    let records: Vec<&Struct> = used
        .iter()
        .filter_map(|dtype| if let Dtype::Struct(record) = dtype { Some(&**record) } else { None })
        .collect();
    let imports = [
        (speller.has_casts(), "from pymbolic import var\n"),
        (used.iter().any(|dtype| matches!(dtype, Dtype::Vector(..))), "from pyopencl import cltypes\n"),
        (!records.is_empty(), "from pyopencl.tools import get_or_register_dtype\n\n"),
    ];
    let mut lines: String =
        imports.into_iter().filter_map(|(is_needed, line)| is_needed.then_some(line)).collect();
    let mut typedefs = String::new();
    for Struct { name, fields, bytes } in &records {
        let is_packed = fields.iter().map(|field| field.dtype.bytes()).sum::<usize>() == *bytes;
        let python: Vec<_> = fields
            .iter()
            .map(|field| print::tuple(vec![string(&field.name), python_type(&field.dtype)]))
            .collect();
        let (align, attribute) =
            if is_packed { ("", "__attribute__((packed)) ") } else { (", align=True", "") };
        lines += &format!(
            "{name}_dtype = get_or_register_dtype(\"{name}\", np.dtype([{}]{align}))\n",
            python.join(", ")
        );
        let members: String =
            fields.iter().map(|field| format!("{} {}; ", opencl_name(&field.dtype), field.name)).collect();
        typedefs += &format!("typedef struct {attribute}{{ {members}}} {name}; ");
    }
    (
        lines,
        if records.is_empty() {
            String::new()
        } else {
            format!("    preambles=[(\"50_types\", \"{}\")],\n", typedefs.trim_end())
        },
    )
}

/// Lists each type once, after those of its fields.
fn gather<'a>(dtype: &'a Dtype, used: &mut Vec<&'a Dtype>) {
    if used.contains(&dtype) {
        return;
    }
    if let Dtype::Struct(record) = dtype {
        record.fields.iter().for_each(|field| gather(&field.dtype, used));
    }
    used.push(dtype);
}
