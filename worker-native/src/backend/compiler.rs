//! The system's C compiler: finding it, calling it, and telling its faults from those of the code.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::{env, io};

use libloading::Library;
use loopscope_core::Diagnostic;
use loopscope_core::device::beyond_device;

use super::{DriverStatus, Result, Survey, rejected, remarks};
use crate::scratch::Scratch;

/// The user's flags follow these, and so override them.
const FLAGS: &str = "-std=c99 -O2 -ffp-contract=off -Wall -Wextra -pedantic -shared -pipe";
/// Hidden symbols keep a kernel that is named like a function of the C library from calling that function.
const UNIX_FLAGS: &str = "-fPIC -fvisibility=hidden";
const VARIANTS: [&str; 3] = ["-std=c99 -O0", "-std=c11 -O2", "-std=c17 -O3"];
const OPENMP: &str = "-fopenmp";
/// It builds and links only with OpenMP.
const OPENMP_PROBE: &str = "int omp_get_max_threads(void);\nint probe(void);\nint probe(void) { return _OPENMP + omp_get_max_threads(); }\n";
/// What gcc and clang say when one of their own passes dies.
const CRASH_REPORTS: [&str; 4] = [
    "internal compiler error",
    "signal terminated program",
    "terminated with signal",
    "PLEASE submit a bug report",
];

/// The kind of system that runs the compiler, and loads what it makes.
#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Unix,
    Windows,
}

#[derive(Clone)]
pub struct Compiler {
    /// As the user wrote it.
    pub command: String,
    /// The words before the first option, as in `ccache gcc`. Never empty.
    program: Vec<String>,
    flags: Vec<String>,
    host: Host,
    /// More than one needs OpenMP.
    pub threads: u32,
}

/// One call of the compiler.
struct Attempt {
    status: ExitStatus,
    log: String,
    /// It holds the library, if there is one.
    scratch: Scratch,
}

enum Input<'a> {
    Kernel(&'a str),
    /// Code that any C compiler takes.
    Probe(&'a str),
}

impl Host {
    const THIS: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };

    fn library(self) -> &'static str {
        if self == Self::Windows { "kernel.dll" } else { "kernel.so" }
    }
}

/// The command and version of each compiler, at each standard and level of optimisation.
pub(super) fn survey() -> Survey<(String, String)> {
    let (mut survey, mut seen) = (Survey { devices: Vec::new(), problems: Vec::new() }, Vec::new());
    let chosen = from_environment();
    for command in chosen.as_deref().into_iter().chain(["gcc", "clang", "cc"]) {
        let is_chosen = chosen.as_deref() == Some(command);
        if command == "cc" && !is_chosen && !seen.is_empty() {
            break;
        }
        match Compiler::new(Some(command)).and_then(|compiler| Ok((compiler.version()?, compiler))) {
            Ok((version, compiler)) => {
                // gcc's version starts with the name that it was called by.
                let release = version.split_once(' ').map(|(_, release)| release.to_owned());
                let identity = (compiler.file(), release, compiler.flags);
                if !seen.contains(&identity) {
                    seen.push(identity);
                    survey
                        .devices
                        .extend(VARIANTS.map(|flags| (format!("{command} {flags}"), version.clone())));
                }
            }
            Err(why) if (is_chosen || command == "cc") && survey.problems.is_empty() => {
                survey.problems.push(why)
            }
            Err(_) => {}
        }
    }
    survey
}

fn from_environment() -> Option<String> {
    env::var("CC").ok().filter(|command| !command.trim().is_empty())
}

impl Compiler {
    pub fn new(command: Option<&str>) -> Result<Self> {
        Self::on(
            Host::THIS,
            &command.map(String::from).or_else(from_environment).unwrap_or_else(|| "cc".to_owned()),
        )
    }

    pub fn on(host: Host, command: &str) -> Result<Self> {
        // On Windows a backslash separates folders, and escapes nothing.
        let text = if host == Host::Windows { command.replace('\\', r"\\") } else { command.to_owned() };
        let mut program = shlex::split(&text).ok_or_else(|| {
            beyond_device(format!("the C compiler's command `{command}` has an unclosed quote"))
        })?;
        let flags = program.split_off(program.iter().take_while(|word| !word.starts_with('-')).count());
        if program.is_empty() {
            return Err(beyond_device(format!("`{command}` names no C compiler"))
                .hint("put the compiler before its flags, as in `gcc -O3`"));
        }
        Ok(Self { command: command.to_owned(), program, flags, host, threads: 1 })
    }

    /// The command that builds a library from a file of C.
    pub fn words(&self, source: &str, library: &str) -> Vec<String> {
        let (system, libraries) = if self.host == Host::Unix { (UNIX_FLAGS, "-lm") } else { ("", "") };
        let ours =
            FLAGS.split(' ').chain(system.split_whitespace()).chain((self.threads > 1).then_some(OPENMP));
        // `-x c` keeps a C++ driver from reading the file as C++.
        let files = ["-x", "c", source, "-o", library].into_iter().chain(libraries.split_whitespace());
        let (program, flags) =
            (self.program.iter().map(String::as_str), self.flags.iter().map(String::as_str));
        program.chain(ours).chain(flags).chain(files).map(String::from).collect()
    }

    /// Builds the code and loads it. Adds what the compiler had to say to `warnings`.
    pub(super) fn library(&self, code: &str, warnings: &mut Vec<String>) -> Result<Library> {
        let attempt = self.attempt(Input::Kernel(code))?;
        if !attempt.status.success() {
            return Err(self.blame(code, &attempt)?);
        }
        warnings.extend(remarks(&attempt.log));
        // SAFETY: the library holds generated code alone, and has no initialisers.
        unsafe { Library::new(attempt.scratch.file(self.host.library())) }
            .map_err(|error| self.at_fault("made no library that this program can load", &error.to_string()))
    }

    /// The code is at fault only if the compiler lives, builds other code, and fails without the user's flags too.
    fn blame(&self, code: &str, failed: &Attempt) -> Result<Diagnostic> {
        // A shell that wraps the compiler turns signal N into status 128 + N.
        if failed.status.code().is_none_or(|code| code > 128)
            || CRASH_REPORTS.iter().any(|words| failed.log.contains(words))
        {
            return Ok(self.at_fault(&format!("crashed or was killed ({})", failed.status), &failed.log));
        }
        if self.threads > 1 && !self.attempt(Input::Probe(OPENMP_PROBE))?.status.success() {
            // A compiler that builds nothing has a more telling fault.
            Self { threads: 1, ..self.clone() }.library("typedef int probe;\n", &mut Vec::new())?;
            return Ok(self.at_fault("has no OpenMP, which `--threads` needs", &failed.log).hint(
                "use gcc, or install clang's runtime (`apt install libomp-dev`), or leave out `--threads`",
            ));
        }
        let headers: Vec<_> = code.lines().filter(|line| line.starts_with("#include")).collect();
        let probe = format!("{}\nint probe(void);\nint probe(void) {{ return 0; }}\n", headers.join("\n"));
        if !self.attempt(Input::Probe(&probe))?.status.success() {
            return Ok(
                self.at_fault(&format!("fails even on an empty function ({})", failed.status), &failed.log)
            );
        }
        let mut plain = self.clone();
        plain
            .flags
            .retain(|flag| VARIANTS.iter().flat_map(|it| it.split(' ')).any(|promised| promised == flag));
        if plain.flags != self.flags && plain.attempt(Input::Kernel(code))?.status.success() {
            return Ok(self.at_fault("takes the generated code, but not with these flags", &failed.log));
        }
        Ok(rejected("the C compiler", &failed.log))
    }

    pub(super) fn at_fault(&self, fault: &str, log: &str) -> Diagnostic {
        let log = remarks(log).unwrap_or_default();
        beyond_device(format!("the C compiler `{}` {fault}\n{log}", self.command).trim_end())
            .hint("check the compiler and its flags, which `--device` or else `CC` gives")
    }

    fn attempt(&self, input: Input) -> Result<Attempt> {
        let scratch = Scratch::new().or_unusable("make a folder for the C compiler")?;
        let [source, library, log] = ["kernel.c", self.host.library(), "log"].map(|name| scratch.file(name));
        let (source_name, library_name) = (source.to_string_lossy(), library.to_string_lossy());
        let (code, words) = match input {
            Input::Kernel(code) => (code, self.words(&source_name, &library_name)),
            Input::Probe(code) => (code, self.words("-", &library_name)),
        };
        let mut command = Command::new(&words[0]);
        let mut prepare = || -> io::Result<()> {
            fs::write(&source, code)?;
            let log = File::create(&log)?;
            command.args(&words[1..]).stdin(File::open(&source)?).stdout(log.try_clone()?).stderr(log);
            Ok(())
        };
        prepare().or_unusable("write the C code")?;
        let status = scratch
            .spawn(&mut command)
            .and_then(|mut child| child.wait())
            .map_err(|error| self.unstarted(&error))?;
        let log = fs::read(&log).or_unusable("read the C compiler's messages")?;
        Ok(Attempt { status, log: String::from_utf8_lossy(&log).replace(&*source_name, "kernel.c"), scratch })
    }

    fn unstarted(&self, error: &io::Error) -> Diagnostic {
        if error.kind() != io::ErrorKind::NotFound {
            return self.at_fault(&format!("cannot be started: {error}"), "");
        }
        beyond_device(format!("there is no C compiler `{}`", self.program[0]))
            .hint("install gcc or clang (`apt install gcc`), or name one with `--device` or `CC`")
    }

    fn version(&self) -> Result<String> {
        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]).args(&self.flags).arg("--version");
        let output = command.output().map_err(|error| self.unstarted(&error))?;
        let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let version = out.lines().next().filter(|_| output.status.success());
        version
            .map(String::from)
            .ok_or_else(|| self.at_fault(&format!("gives no version ({})", output.status), &err))
    }

    /// The compiler's own file, behind any launcher and links.
    fn file(&self) -> PathBuf {
        let name = PathBuf::from(&self.program[self.program.len() - 1]);
        let folders = env::var_os("PATH").filter(|_| name.components().count() == 1).unwrap_or_default();
        let found = env::split_paths(&folders).map(|folder| folder.join(&name)).find(|file| file.is_file());
        found.and_then(|file| file.canonicalize().ok()).unwrap_or(name)
    }
}
