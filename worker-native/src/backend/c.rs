//! The C back end. The kernel becomes a shared library, which this process loads and calls.

use libloading::Library;
use loopscope_core::Target;
use loopscope_core::device::Plan;
use loopscope_core::host::Engine;

use super::compiler::Compiler;
use super::{Driver, Result, Runnable};

const EXPORT: &str =
    if cfg!(windows) { "__declspec(dllexport)" } else { "__attribute__((visibility(\"default\")))" };

/// It takes pointers to a launch's buffers, then to its scalars.
type LaunchSymbol = unsafe extern "C" fn(*const *mut u8);

struct LoadedLibrary<'a> {
    plan: &'a Plan,
    entries: Vec<LaunchSymbol>,
    buffers: Vec<Aligned>,
}

/// Bytes that are aligned for any vector.
struct Aligned {
    storage: Vec<u8>,
    start: usize,
    length: usize,
}

impl Driver for Compiler {
    fn name(&self) -> String {
        if self.threads > 1 {
            format!("{} with {} threads", self.command, self.threads)
        } else {
            self.command.clone()
        }
    }

    fn target(&self) -> Target {
        Target::C
    }

    fn engine(&self) -> Engine {
        Engine::Processor
    }

    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Runnable + 'a>> {
        let library = self.library(&with_entries(plan, self.threads), warnings)?;
        // OpenMP's threads outlive the call that starts them, so the library is never unloaded.
        let library: &Library = Box::leak(Box::new(library));
        // SAFETY: `with_entries` defines each of these symbols as a `LaunchSymbol`.
        let entry = |index| {
            unsafe { library.get::<LaunchSymbol>(format!("_Launch{index}").as_bytes()) }.map(|entry| *entry)
        };
        let entries = (0..plan.launches.len()).map(|index| {
            entry(index)
                .map_err(|error| self.at_fault("left the kernel out of its library", &error.to_string()))
        });
        let buffers = plan.buffers.iter().map(|buffer| Aligned::new(&buffer.bytes)).collect();
        Ok(Box::new(LoadedLibrary { plan, entries: entries.collect::<Result<_>>()?, buffers }))
    }
}

/// The code, and a [`LaunchSymbol`] for each launch. C reserves the added names, so no script's name becomes one.
fn with_entries(plan: &Plan, threads: u32) -> String {
    // Only a compiler that has OpenMP defines `_OPENMP`, though others may take its flag.
    let otherwise =
        if threads > 1 { "#error OpenMP is off\n#define _Threads()" } else { "#define _Threads()" };
    let mut text = format!(
        "{}\n#ifdef _OPENMP\nvoid omp_set_num_threads(int);\n#define _Threads() omp_set_num_threads({threads})\n\
         #else\n{otherwise}\n#endif\n",
        plan.code.text
    );
    for (index, (launch, types)) in plan.launches.iter().zip(&plan.code.scalar_types).enumerate() {
        let casts =
            launch.bindings.iter().map(|_| String::new()).chain(types.iter().map(|it| format!("*({it} *)")));
        let arguments: Vec<_> = casts.enumerate().map(|(at, cast)| format!("{cast}_Args[{at}]")).collect();
        text += &format!(
            "\n{EXPORT} void _Launch{index}(void **_Args)\n\
             {{\n  (void)_Args;\n  _Threads();\n  {}({});\n}}\n",
            launch.entry,
            arguments.join(", ")
        );
    }
    text
}

impl Runnable for LoadedLibrary<'_> {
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
