//! A run as one C file that needs nothing of loopscope's, for a compiler's or a driver's vendor.

mod literals;

use base::{Cause, Diagnostic, Result, Span};
use codegen::{Dispatch, Element, Plan, WrittenArray, beyond_device};
use interpret::ReferenceValues;
use ir::Target;
use ir::data::Array;
use literals::{array, bounds, c_type, label, literals};

use crate::host::Run;

/// The most bytes of data, and the most launches, that a program spells out.
const MAX_BYTES: usize = 4 << 20;
const MAX_DISPATCHES: usize = 5000;

const LUCK: &str = "That is luck: the kernel has a race or a changed order, which these inputs and this device's order \
                    of work hide. `loopscope check` gives the witness.";
const FAULT: &str = "An index left its array or overflowed. `loopscope run` names the access.";
const INCLUDES: &str =
    "#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

/// A program that holds the kernel, its inputs and the baseline's outputs with their error bounds. It exits with 1
/// where a run on the same device would mismatch.
pub fn standalone(run: &Run, target: Target) -> Result<String> {
    let (flags, host) = match target {
        Target::C => ("-O2 -ffp-contract=off", include_str!("c.c")),
        Target::OpenCl => ("-lOpenCL", include_str!("opencl.c")),
        Target::Cuda => ("-I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcuda -lnvrtc", include_str!("cuda.c")),
        Target::Wgsl | Target::Wasm => {
            return Err(beyond_device("whole programs are made for C, OpenCL and CUDA"));
        }
    };
    if run.output_names().is_empty() {
        return Err(Diagnostic::error(
            Span::NONE,
            "the kernel writes no argument, so a program would check nothing",
        ));
    }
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
    let (mut program, prefix) = (Main::default(), unused_prefix(&plan.code.text));
    let start = if target.abilities().has_groups { "start(argc, argv);" } else { "(void)argc, (void)argv;" };
    program.body.push(start.to_owned());
    program.round(&plan, &run.reference(Some(target))?, &prefix)?;
    if let Some(whole) = run.on_whole_numbers().filter(|_| run.cost() <= Run::SLOW / 10)
        && let Ok(reference) = whole.reference(Some(target))
    {
        program.body.push("if (wrong) goto done;".to_owned());
        program.body.push("inputs = \"with whole numbers for inputs, \";".to_owned());
        program.round(&Plan::new(&whole, target)?, &reference, &prefix)?;
        program.body.push("done:".to_owned());
    }
    program.body.push("printf(\"%ld numbers are wrong\\n\", wrong);".to_owned());
    if run.is_known_wrong()? {
        program.body.push(format!("if (!wrong) puts(\"{LUCK}\");"));
    }
    program.body.push("return wrong != 0;".to_owned());
    let main = format!("int main(int argc, char **argv)\n{{\n  {}\n}}\n", program.body.join("\n  "));
    let halves = if program.compares_halves { include_str!("halves.c") } else { "" };
    let common = [include_str!("common.c"), halves].concat();
    Ok([&heading, &kernel(&plan, &prefix), INCLUDES, host, &common, &program.data, &main].join("\n"))
}

/// A start for names that none in the code, the host's part or the headers has.
fn unused_prefix(code: &str) -> String {
    let prefixes =
        (0..).map(|count| if count == 0 { "kernel_".to_owned() } else { format!("kernel{count}_") });
    prefixes.into_iter().find(|prefix| !code.contains(prefix)).unwrap_or_default()
}

/// C's names at file scope are renamed, since the headers and the code that follow have names of their own.
fn kernel(plan: &Plan, prefix: &str) -> String {
    if plan.target().abilities().has_groups {
        let quote = |line: &str| {
            format!("\n  \"{}\\n\"", line.replace('\\', "\\\\").replace('"', "\\\"").replace("??", "?\\?"))
        };
        return format!(
            "static const char *source ={};\n",
            plan.code.text.lines().map(quote).collect::<String>()
        );
    }
    let names = || plan.code.globals.iter();
    let defines: String = names().map(|name| format!("#define {name} {prefix}{name}\n")).collect();
    let undefines: String = names().map(|name| format!("#undef {name}\n")).collect();
    format!("{defines}{}{undefines}", plan.code.text)
}

/// The program's own part.
#[derive(Default)]
struct Main {
    data: String,
    body: Vec<String>,
    /// The buffers of earlier rounds.
    buffers: usize,
    compares_halves: bool,
}

impl Main {
    /// Adds a run and its comparison.
    fn round(&mut self, plan: &Plan, reference: &ReferenceValues, prefix: &str) -> Result<()> {
        let (target, first) = (plan.target(), self.buffers);
        self.buffers += plan.buffers.len();
        for (at, buffer) in plan.buffers.iter().enumerate() {
            let (index, element) = (first + at, Element::new(&buffer.dtype, target));
            self.data += &array(&format!("data{index}"), &buffer.name, &element, &buffer.bytes);
            self.body.push(format!("buffer buffer{index} = upload(data{index}, sizeof data{index});"));
            let mut bindings =
                plan.dispatches.iter().flat_map(|dispatch| &plan.launches[dispatch.launch].bindings);
            if bindings.all(|binding| binding.buffer != at) {
                self.body.push(format!("(void)buffer{index};"));
            }
        }
        self.body.extend(plan.dispatches.iter().map(|dispatch| call(plan, dispatch, first, prefix)));
        if let Some((buffer, count)) = plan.fault_counter() {
            let log = first + buffer;
            self.body.push(format!("download(data{log}, buffer{log}, sizeof data{log});"));
            self.body.push(format!("if (data{log}[{count}]) return puts(\"{FAULT}\"), 1;"));
        }
        for output in &plan.outputs {
            let name = &plan.buffers[output.buffer].name;
            let expected = reference.of(name).ok_or_else(|| Diagnostic::internal(format!("no `{name}`")))?;
            self.compare(plan, output, first + output.buffer, expected);
        }
        Ok(())
    }

    fn compare(
        &mut self,
        plan: &Plan,
        output: &WrittenArray,
        index: usize,
        (expected, allowed): (Array, Vec<f64>),
    ) {
        let buffer = &plan.buffers[output.buffer];
        let element = Element::new(&buffer.dtype, plan.target());
        let (stride, parts) = (element.device_bytes, element.device.len());
        let (mut want, mut slack) =
            (buffer.bytes.clone(), vec![0.0; buffer.bytes.len().div_ceil(stride) * parts]);
        element.pack_array(&expected, &output.placement, &mut want);
        for (position, allowed) in output.placement.positions().zip(allowed.chunks(parts)) {
            slack[position * parts..][..parts].copy_from_slice(allowed);
        }
        self.data += &array(&format!("want{index}"), &buffer.name, &element, &want);
        let is_exact = slack.iter().all(|&bound| bound == 0.0);
        if !is_exact {
            self.data += &bounds(&format!("bound{index}"), &buffer.name, &slack);
        }
        self.body.push(format!("download(data{index}, buffer{index}, sizeof data{index});"));
        for (part, slot) in element.device.iter().enumerate() {
            let (name, scalar, offset) = (label(&buffer.name), c_type(slot.scalar), slot.offset);
            let bound =
                if is_exact { "0".to_owned() } else { format!("bound{index}[at * {parts} + {part}]") };
            let value =
                if slot.scalar.is_half() { slot.scalar.name().to_uppercase() } else { "(double)".into() };
            self.compares_halves |= slot.scalar.is_half();
            self.body.push(format!(
                "COMPARE(\"{name}\", {scalar}, {value}, data{index}, want{index}, {offset}, {stride}, {bound})"
            ));
        }
    }
}

/// `first` is the number of the plan's first buffer.
fn call(plan: &Plan, dispatch: &Dispatch, first: usize, prefix: &str) -> String {
    let (launch, target) = (&plan.launches[dispatch.launch], plan.target());
    let buffers = launch.bindings.iter().map(|binding| format!("buffer{}", first + binding.buffer));
    let scalars = launch.scalar_dtypes.iter().zip(&launch.scalars).map(|(dtype, place)| {
        let (scalar, values) = literals(&Element::new(dtype, target), &dispatch.scalars[place.clone()]);
        (format!("({scalar}[]){{{}}}", values.join(", ")), values, place.len())
    });
    if !target.abilities().has_groups {
        let scalars =
            scalars.zip(&plan.code.scalar_types[dispatch.launch]).map(|((array, values, size), spelt)| {
                if let [value] = &values[..] {
                    value.clone()
                } else {
                    let prefix = if plan.code.globals.contains(spelt) { prefix } else { "" };
                    format!("*({prefix}{spelt} *)upload({array}, {size})")
                }
            });
        return format!(
            "{prefix}{}({});",
            launch.entry,
            buffers.chain(scalars).collect::<Vec<_>>().join(", ")
        );
    }
    let buffers = buffers.map(|buffer| format!("{{&{buffer}, sizeof(buffer)}}, "));
    let arguments: String =
        buffers.chain(scalars.map(|(array, _, size)| format!("{{{array}, {size}}}, "))).collect();
    let [groups, local] =
        [dispatch.groups, launch.local].map(|[x, y, z]| format!("(size_t[]){{{x}, {y}, {z}}}"));
    let has_pool = target.abilities().declared_local_bytes.is_some();
    let pool = if has_pool { format!(" {},", launch.pool_bytes) } else { String::new() };
    format!(
        "launch(\"{}\", {groups}, {local},{pool}\n    (struct argument[]){{{arguments}{{NULL, 0}}}});",
        launch.entry
    )
}
