//! The system's C compiler. The kernel becomes a shared library, which this process loads and calls.

use std::env;
use std::process::Command;

use libloading::Library;
use loopscope_core::device::{Plan, beyond_device};
use loopscope_core::{Diagnostic, Target};

use super::{Checked, Device, Loaded, Result, rejected, remarks};

/// The user's flags follow these, and so override them. Hidden symbols keep a kernel that is named like
/// a function of the C library from calling that function.
const FLAGS: &str =
    "-std=c99 -O2 -ffp-contract=off -Wall -Wextra -pedantic -shared -fPIC -fvisibility=hidden -pipe";
const VARIANTS: [&str; 3] = ["-std=c99 -O0", "-std=c11 -O2", "-std=c17 -O3"];

pub struct Compiler {
    command: String,
    program: String,
    flags: Vec<String>,
}

/// It takes pointers to a launch's buffers, then to its scalars.
type Entry = unsafe extern "C" fn(*const *mut u8);

struct Compiled<'a> {
    plan: &'a Plan,
    entries: Vec<Entry>,
    buffers: Vec<Aligned>,
}

/// Bytes that are aligned for any vector.
struct Aligned {
    storage: Vec<u8>,
    start: usize,
    length: usize,
}

/// The command and version of each compiler, at each standard and level of optimisation.
pub fn compilers() -> Result<Vec<(String, String)>> {
    let versioned = |command: String| Some((Compiler::new(Some(&command)).ok()?.version()?, command));
    let named = env::var("CC").into_iter().chain(["gcc", "clang"].map(String::from));
    let mut found: Vec<(String, String)> = Vec::new();
    for (version, command) in named.filter_map(versioned) {
        if found.iter().all(|(_, other)| *other != command) {
            found.push((version, command));
        }
    }
    if found.is_empty() {
        found.push(versioned("cc".to_owned()).ok_or_else(|| absent("cc"))?);
    }
    let variants = |(version, command): (String, String)| {
        VARIANTS.map(|flags| (format!("{command} {flags}"), version.clone()))
    };
    Ok(found.into_iter().flat_map(variants).collect())
}

fn absent(program: &str) -> Diagnostic {
    beyond_device(format!("there is no C compiler `{program}`"))
        .hint("install gcc or clang (`apt install gcc`), or name one with `--device` or `CC`")
}

impl Compiler {
    pub fn new(command: Option<&str>) -> Result<Self> {
        let command =
            command.map(String::from).or_else(|| env::var("CC").ok()).unwrap_or_else(|| "cc".to_owned());
        let words = shlex::split(&command).unwrap_or_default();
        let (program, flags) = words.split_first().ok_or_else(|| absent(&command))?;
        Ok(Self { program: program.clone(), flags: flags.to_vec(), command })
    }

    fn version(&self) -> Option<String> {
        let output = Command::new(&self.program).args(&self.flags).arg("--version").output().ok()?;
        let text = String::from_utf8_lossy(&output.stdout);
        text.lines().next().filter(|_| output.status.success()).map(String::from)
    }
}

impl Device for Compiler {
    fn name(&self) -> String {
        self.command.clone()
    }

    fn target(&self) -> Target {
        Target::C
    }

    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Loaded + 'a>> {
        let folder = tempfile::tempdir().or_fault("make a folder for the C compiler")?;
        let (source, binary) = (folder.path().join("kernel.c"), folder.path().join("kernel.so"));
        std::fs::write(&source, with_entries(plan)).or_fault("write the C code")?;
        let mut command = Command::new(&self.program);
        command.args(FLAGS.split(' ')).args(&self.flags).arg(&source).arg("-o").arg(&binary).arg("-lm");
        let output = command.output().map_err(|_| absent(&self.program))?;
        let log = String::from_utf8_lossy(&output.stderr).replace(&*source.to_string_lossy(), "kernel.c");
        if !output.status.success() {
            return Err(rejected("the C compiler", &log));
        }
        warnings.extend(remarks(&log));

        // SAFETY: the library holds generated code alone, and has no initialisers.
        let library = unsafe { Library::new(&binary) }.or_fault("load the compiled kernel")?;
        // OpenMP's threads outlive the call that starts them, so the library is never unloaded.
        let library: &Library = Box::leak(Box::new(library));
        // SAFETY: `with_entries` defines each of these symbols as an `Entry`.
        let entry =
            |index| unsafe { library.get::<Entry>(format!("_Launch{index}").as_bytes()) }.map(|entry| *entry);
        let entries = (0..plan.launches.len()).map(|index| entry(index).or_fault("find the compiled kernel"));
        let buffers = plan.buffers.iter().map(|buffer| Aligned::new(&buffer.bytes)).collect();
        Ok(Box::new(Compiled { plan, entries: entries.collect::<Result<_>>()?, buffers }))
    }
}

/// The code, and an [`Entry`] for each launch. C reserves the added names, so no script's name becomes one.
fn with_entries(plan: &Plan) -> String {
    let mut text = plan.code.text.clone();
    for (index, (launch, types)) in plan.launches.iter().zip(&plan.code.scalar_types).enumerate() {
        let casts =
            launch.bindings.iter().map(|_| String::new()).chain(types.iter().map(|it| format!("*({it} *)")));
        let arguments: Vec<_> = casts.enumerate().map(|(at, cast)| format!("{cast}_Args[{at}]")).collect();
        text += &format!(
            "\n__attribute__((visibility(\"default\"))) void _Launch{index}(void **_Args)\n\
             {{\n  (void)_Args;\n  {}({});\n}}\n",
            launch.entry,
            arguments.join(", ")
        );
    }
    text
}

impl Loaded for Compiled<'_> {
    fn run(&mut self, repeats: u32) -> Result<Option<f64>> {
        let buffers: Vec<*mut u8> =
            self.buffers.iter_mut().map(|buffer| buffer.bytes().as_mut_ptr()).collect();
        for dispatch in (0..repeats).flat_map(|_| &self.plan.dispatches) {
            let launch = &self.plan.launches[dispatch.launch];
            let mut scalars = Aligned::new(&dispatch.scalars);
            let first = scalars.bytes().as_mut_ptr();
            let arrays = launch.bindings.iter().map(|binding| buffers[binding.buffer]);
            let arguments: Vec<_> =
                arrays.chain(launch.scalars.iter().map(|at| first.wrapping_add(at.start))).collect();
            // SAFETY: the arguments are those of the launch, and a plan's accesses stay within its buffers.
            unsafe { self.entries[dispatch.launch](arguments.as_ptr()) };
        }
        Ok(None)
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        Ok(self.plan.written().map(|buffer| self.buffers[buffer].bytes().to_vec()).collect())
    }
}

impl Aligned {
    /// The size of sixteen doubles.
    const TO: usize = 128;

    fn new(bytes: &[u8]) -> Self {
        let storage = vec![0; bytes.len() + Self::TO];
        let mut aligned =
            Self { start: storage.as_ptr().align_offset(Self::TO), length: bytes.len(), storage };
        aligned.bytes().copy_from_slice(bytes);
        aligned
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..][..self.length]
    }
}
