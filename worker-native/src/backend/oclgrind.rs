//! Oclgrind, a simulated OpenCL device that finds races, divergent barriers and bad accesses.
//!
//! It takes the place of the ICD loader, so a process that opens it can open no other OpenCL device.

use std::path::PathBuf;
use std::{env, fs};

use loopscope_core::Target;
use loopscope_core::device::{Plan, beyond_device, device_fault};
use loopscope_core::host::Engine;

use super::opencl::OpenCl;
use super::{Driver, DriverStatus, Result, Runnable, remarks};
use crate::scratch::Scratch;

pub const NAME: &str = "oclgrind";
const LOG: &str = "log";

pub struct Oclgrind {
    device: OpenCl,
    scratch: Scratch,
}

struct Watched<'a> {
    loaded: Box<dyn Runnable + 'a>,
    log: PathBuf,
}

pub fn listed() -> Option<(String, String)> {
    library().map(|_| (NAME.to_owned(), "Oclgrind, with race detection".to_owned()))
}

/// The runtime that is installed beside the `oclgrind` program.
fn library() -> Option<PathBuf> {
    let file = libloading::library_filename("oclgrind-rt");
    let folder = env::split_paths(&env::var_os("PATH")?).find(|folder| folder.join(NAME).is_file())?;
    let places = ["../lib/oclgrind", "../lib64/oclgrind", "../lib", "../lib64"];
    places.into_iter().map(|place| folder.join(place).join(&file)).find(|path| path.is_file())
}

impl Oclgrind {
    pub fn open() -> Result<Self> {
        let absent =
            || beyond_device("Oclgrind is not installed").hint("install it with `apt install oclgrind`");
        let library = library().ok_or_else(absent)?;
        let scratch = Scratch::new().or_unusable("make a folder for Oclgrind's log")?;
        fs::write(scratch.file(LOG), "").or_unusable("make Oclgrind's log")?;
        // SAFETY: a command opens its device before it starts any thread that reads the environment.
        unsafe {
            env::set_var("OPENCL_DYLIB_PATH", library);
            env::set_var("OCLGRIND_DATA_RACES", "1");
            env::set_var("OCLGRIND_MAX_ERRORS", "1");
            env::set_var("OCLGRIND_LOG", scratch.file(LOG));
        }
        let mut device = OpenCl::open(Some(NAME))?;
        // Its optimiser makes intrinsics, such as `llvm.abs`, that its simulator does not know.
        device.options = "-cl-opt-disable";
        Ok(Self { device, scratch })
    }
}

impl Driver for Oclgrind {
    fn name(&self) -> String {
        self.device.name()
    }

    fn target(&self) -> Target {
        Target::OpenCl
    }

    fn engine(&self) -> Engine {
        Engine::Simulator
    }

    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Runnable + 'a>> {
        Ok(Box::new(Watched { loaded: self.device.load(plan, warnings)?, log: self.scratch.file(LOG) }))
    }
}

impl Runnable for Watched<'_> {
    /// Oclgrind reports success whatever it finds, so its log decides.
    fn run(&mut self, repeats: u32) -> Result<Option<f64>> {
        let seconds = self.loaded.run(repeats)?;
        let log = fs::read_to_string(&self.log).or_fault("read Oclgrind's log")?;
        remarks(&log).map_or(Ok(seconds), |log| Err(device_fault(format!("Oclgrind reports: {log}"))))
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        self.loaded.read()
    }
}
