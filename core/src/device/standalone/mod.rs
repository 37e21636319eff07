//! A run as one C file that needs nothing of loopscope's, for a compiler's or a driver's vendor.

use super::element::{Element, Slot};
use super::plan::{Output, pack};
use super::{Dispatch, Plan, admit, beyond_device};
use crate::diagnostic::Result;
use crate::host::Run;
use crate::kernel::Scalar;
use crate::{Cause, Diagnostic, Span, Target};

/// The most bytes of data, and the most launches, that a program spells out.
const MAX_BYTES: usize = 4 << 20;
const MAX_DISPATCHES: usize = 5000;

const INCLUDES: &str =
    "#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

/// A program that holds the kernel, its inputs and the interpreter's outputs, and exits with 1 if the
/// device's outputs differ from those.
pub fn standalone(run: &Run, target: Target) -> Result<String> {
    let (flags, host) = match target {
        Target::C => ("-O2 -ffp-contract=off", include_str!("c.c")),
        Target::OpenCl => ("-lOpenCL", include_str!("opencl.c")),
        Target::Cuda => ("-I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcuda -lnvrtc", include_str!("cuda.c")),
        Target::Wgsl | Target::Wasm => {
            return Err(beyond_device("whole programs are made for C, OpenCL and CUDA"));
        }
    };
    admit(run)?;
    let plan = Plan::new(run, target)?;
    let bytes: usize = plan.buffers.iter().map(|buffer| buffer.bytes.len()).sum();
    if bytes > MAX_BYTES || plan.dispatches.len() > MAX_DISPATCHES {
        let message = format!(
            "a whole program holds at most {} MiB of data and {MAX_DISPATCHES} launches",
            MAX_BYTES >> 20
        );
        return Err(Diagnostic::error(Span::NONE, message)
            .because(Cause::Limit)
            .hint("choose smaller sizes"));
    }
    let heading = format!(
        "/* Made by loopscope {}. It runs one kernel, and exits with 1 if the results are wrong.\n \
         *\n *   cc -std=c99 program.c {flags} -lm && ./a.out\n */\n",
        env!("CARGO_PKG_VERSION")
    );
    let (data, main) = data_and_main(run, &plan)?;
    Ok([&heading, &kernel(&plan), INCLUDES, host, include_str!("common.c"), &data, &main].join("\n"))
}

/// C is renamed, since the headers that follow may declare a function of the kernel's name.
fn kernel(plan: &Plan) -> String {
    if plan.program.target != Target::C {
        let quote = |line: &str| {
            format!("\n  \"{}\\n\"", line.replace('\\', "\\\\").replace('"', "\\\"").replace("??", "?\\?"))
        };
        return format!(
            "static const char *source ={};\n",
            plan.code.text.lines().map(quote).collect::<String>()
        );
    }
    let entries = || plan.code.entries.iter();
    let defines: String = entries().map(|entry| format!("#define {entry} kernel_{entry}\n")).collect();
    let undefines: String = entries().map(|entry| format!("#undef {entry}\n")).collect();
    format!("{defines}{}{undefines}", plan.code.text)
}

fn data_and_main(run: &Run, plan: &Plan) -> Result<(String, String)> {
    let target = plan.program.target;
    let (mut data, mut body) = (String::new(), Vec::new());
    body.push(if target == Target::C { "(void)argc, (void)argv;" } else { "start(argc, argv);" }.to_owned());
    for (index, (buffer, declared)) in plan.buffers.iter().zip(&plan.program.buffers).enumerate() {
        data += &array(
            &format!("data{index}"),
            &buffer.name,
            &Element::new(&declared.dtype, target),
            &buffer.bytes,
        );
        body.push(format!("buffer buffer{index} = upload(data{index}, sizeof data{index});"));
        let mut bindings =
            plan.dispatches.iter().flat_map(|dispatch| &plan.launches[dispatch.launch].bindings);
        if bindings.all(|binding| binding.buffer != index) {
            body.push(format!("(void)buffer{index};"));
        }
    }
    body.extend(plan.dispatches.iter().map(|dispatch| call(plan, dispatch)));
    let expected = run.interpret()?;
    for Output { buffer: index, dtype, placement } in &plan.outputs {
        let (buffer, element) = (&plan.buffers[*index], Element::new(dtype, target));
        let mut want = buffer.bytes.clone();
        expected.get(&buffer.name).into_iter().for_each(|array| pack(array, &element, placement, &mut want));
        data += &array(&format!("want{index}"), &buffer.name, &element, &want);
        body.push(format!("download(data{index}, buffer{index}, sizeof data{index});"));
        for slot in element.device_slots() {
            let (name, stride, tolerance) =
                (label(&buffer.name), element.device_bytes, tolerance(slot, &element, &want));
            let (scalar, offset) = (c_type(slot.scalar), slot.offset);
            body.push(format!(
                "COMPARE(\"{name}\", {scalar}, data{index}, want{index}, {offset}, {stride}, {tolerance:.1e})"
            ));
        }
    }
    body.push("printf(\"%ld numbers are wrong\\n\", wrong);\n  return wrong != 0;".to_owned());
    Ok((data, format!("int main(int argc, char **argv)\n{{\n  {}\n}}\n", body.join("\n  "))))
}

fn call(plan: &Plan, dispatch: &Dispatch) -> String {
    let (launch, target) = (&plan.launches[dispatch.launch], plan.program.target);
    let buffers = launch.bindings.iter().map(|binding| format!("buffer{}", binding.buffer));
    let scalars = plan.program.launches[dispatch.launch].scalars.iter().zip(&launch.scalars).map(
        |((_, dtype), place)| {
            let (scalar, values) = literals(&Element::new(dtype, target), &dispatch.scalars[place.clone()]);
            (format!("({scalar}[]){{{}}}", values.join(", ")), values, place.len())
        },
    );
    if target == Target::C {
        let scalars =
            scalars.zip(&plan.code.scalar_types[dispatch.launch]).map(|((array, values, size), spelt)| {
                if let [value] = &values[..] {
                    value.clone()
                } else {
                    format!("*({spelt} *)upload({array}, {size})")
                }
            });
        return format!(
            "kernel_{}({});",
            launch.entry,
            buffers.chain(scalars).collect::<Vec<_>>().join(", ")
        );
    }
    let buffers = buffers.map(|buffer| format!("{{&{buffer}, sizeof(buffer)}}, "));
    let arguments: String =
        buffers.chain(scalars.map(|(array, _, size)| format!("{{{array}, {size}}}, "))).collect();
    let [groups, local] =
        [dispatch.groups, launch.local].map(|[x, y, z]| format!("(size_t[]){{{x}, {y}, {z}}}"));
    format!(
        "launch(\"{}\", {groups}, {local},\n    (struct argument[]){{{arguments}{{NULL, 0}}}});",
        launch.entry
    )
}

/// Floats may differ by this share of the largest among them. It is cruder than loopscope's own comparison.
fn tolerance(slot: Slot, element: &Element, want: &[u8]) -> f64 {
    let share = if slot.scalar == Scalar::F32 { 1e-4 } else { 1e-10 };
    let values = want.chunks_exact(element.device_bytes).filter_map(|bytes| slot.float(bytes));
    share * values.map(f64::abs).filter(|value| value.is_finite()).fold(0.0, f64::max)
}

fn array(variable: &str, name: &str, element: &Element, bytes: &[u8]) -> String {
    let (scalar, values) = literals(element, &bytes[..bytes.len() - bytes.len() % element.device_bytes]);
    let lines: String = values.chunks(8).map(|line| format!("  {},\n", line.join(", "))).collect();
    format!("static {scalar} {variable}[] = {{ /* {} */\n{lines}}};\n", label(name))
}

/// A type and the values of that type that make up `bytes`. A record of mixed types is spelt in bytes.
fn literals(element: &Element, bytes: &[u8]) -> (String, Vec<String>) {
    let mut scalars = element.device_slots().map(|slot| slot.scalar);
    let scalar = scalars.next().filter(|first| scalars.all(|other| other == *first)).unwrap_or(Scalar::U8);
    let literal = |bytes| {
        let slot = Slot { scalar, offset: 0 };
        match slot.float(bytes) {
            Some(value) if value.is_nan() => "NAN".to_owned(),
            Some(value) if value.is_infinite() => {
                if value < 0.0 { "-INFINITY" } else { "INFINITY" }.to_owned()
            }
            Some(value) if scalar == Scalar::F32 => format!("{:?}f", value as f32),
            Some(value) => format!("{value:?}"),
            None if scalar == Scalar::U64 => format!("{}u", slot.bits(bytes)),
            None if slot.bits(bytes) as i64 == i64::MIN => "INT64_MIN".to_owned(),
            None => (slot.bits(bytes) as i64).to_string(),
        }
    };
    (c_type(scalar), bytes.chunks_exact(scalar.bytes()).map(literal).collect())
}

fn c_type(scalar: Scalar) -> String {
    match scalar {
        Scalar::F32 => "float".to_owned(),
        Scalar::F64 => "double".to_owned(),
        Scalar::Bool => "uint8_t".to_owned(),
        integer => format!("{}_t", integer.name()),
    }
}

/// An array's name, fit for a comment or a string.
fn label(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}
