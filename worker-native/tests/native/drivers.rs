//! Compilers and drivers that are odd, broken or absent.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::Read;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use loopscope::backend::Backend;
use loopscope::backend::compiler::{Compiler, Host};
use loopscope::backend::timer::Stopwatch;
use tempfile::TempDir;

use crate::{Finished, SCALE, finish, has, program};

/// A folder with the script `s.py`, the program's own temporary folder `tmp`, and stand-ins.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        fs::write(folder.path().join("s.py"), SCALE).unwrap();
        Self(folder)
    }

    /// Adds the compiler `sh compiler`.
    fn with_compiler(self, script: &str) -> Self {
        fs::write(self.0.path().join("compiler"), script).unwrap();
        self
    }

    fn with_library(self, name: &str, code: &str, flags: &str) -> Self {
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-x", "c", "-", "-ldl", "-o", name]).args(flags.split_whitespace());
        finish(cc.current_dir(&self.0), code).with_status(0);
        self
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = program(arguments);
        command.current_dir(&self.0).env("TMPDIR", self.0.path().join("tmp"));
        command.env("LD_LIBRARY_PATH", self.0.path());
        command
    }

    fn run(&self, arguments: &str) -> Finished {
        finish(&mut self.command(arguments), "")
    }

    fn run_with_cc(&self, cc: &str, arguments: &str) -> Finished {
        finish(self.command(arguments).env("CC", cc), "")
    }

    fn is_tidy(&self) -> bool {
        fs::read_dir(self.0.path().join("tmp")).unwrap().next().is_none()
    }
}

/// Waits for what other processes are to bring about.
#[track_caller]
fn in_the_end(what: &str, holds: impl Fn() -> bool) {
    assert!((0..6000).any(|_| holds() || (sleep(Duration::from_millis(10)), false).1), "never {what}");
}

#[test]
fn no_compiler_or_folder_outlives_a_command() {
    // The compiler's own child holds a pipe open for as long as it lives, which is longer than the test waits.
    const HANGS: &str = r#"touch "$TMPDIR/cc1.s"; (trap '' TERM; echo; exec sleep 300) > alive & wait"#;
    let cases =
        ["run", "parity"].map(|command| [libc::SIGTERM, libc::SIGHUP, libc::SIGKILL].map(|it| (command, it)));
    for (command, signal) in cases.concat().into_iter().chain([("parity --timeout 3", 0)]) {
        let machine = Machine::new().with_compiler(HANGS);
        finish(Command::new("mkfifo").arg("alive").current_dir(&machine.0), "").with_status(0);
        let mut program = machine.command(&format!("{command} s.py --backend c --device 'sh compiler'"));
        let mut child = program.stdout(Stdio::null()).spawn().unwrap();
        let alive = machine.0.path().join("alive");
        let (started, has_started) = std::sync::mpsc::channel();
        let watcher = std::thread::spawn(move || {
            let mut pipe = fs::File::open(alive).unwrap();
            pipe.read_exact(&mut [0]).map(|()| started.send(())).unwrap().unwrap();
            pipe.read_to_end(&mut Vec::new()).unwrap();
        });
        has_started.recv_timeout(Duration::from_secs(60)).unwrap();
        // SAFETY: the process is this test's child, and signal 0 does nothing.
        unsafe { libc::kill(child.id().cast_signed(), signal) };
        assert_eq!(child.wait().unwrap().signal().unwrap_or(0), signal, "{command}");
        assert!(machine.is_tidy() || [libc::SIGHUP, libc::SIGKILL].contains(&signal), "{command}, {signal}");
        in_the_end("did the compiler end", || watcher.is_finished());
        in_the_end("did the folder go", || machine.is_tidy());
    }
}

#[test]
fn a_compiler_may_be_several_words_or_left_empty() {
    let machine = Machine::new();
    for cc in ["env cc", "env LC_ALL=C cc -O1", "", "  "] {
        machine.run_with_cc(cc, "run s.py --backend c").with_status(0);
    }
    assert!(machine.is_tidy());
}

#[test]
fn a_fault_of_the_compiler_or_its_flags_is_not_blamed_on_the_code() {
    for (cc, script, words) in [
        ("cc --no-such-flag", "", "no-such-flag"),
        ("cc -Werror=missing-prototypes", "", "not with these flags"),
        ("cc -fsyntax-only", "", "made no library"),
        ("cc '-O2", "", "unclosed quote"),
        ("-O2", "", "names no C compiler"),
        ("./s.py", "", "cannot be started"),
        ("sh compiler", "kill -s KILL $$", "SIGKILL"),
        ("sh compiler", "echo 'kernel.c:3:1: internal compiler error: in fold' >&2; exit 4", "crashed"),
        ("sh compiler", "echo 'no licence'; exit 1", "no licence"),
    ] {
        let machine = Machine::new().with_compiler(script);
        let failed = machine.run_with_cc(cc, "run s.py --backend c").with_status(3).says(words);
        assert!(!failed.err.contains("report this"), "{failed:?}");
    }
    let machine = Machine::new();
    machine
        .run_with_cc("cc --no-such-flag", "parity s.py --backend c --device 'cc -Wl,--nonsense'")
        .says("skipped");
    finish(machine.command("run s.py --backend c").env("TMPDIR", "absent"), "").with_status(3).says("absent");
}

#[test]
fn each_compiler_is_listed_once_and_a_broken_one_is_named() {
    let machine = Machine::new();
    let listed = |cc: &str| machine.run_with_cc(cc, "parity s.py --backend c --json --shard 2/2").json();
    let count = |cc: &str| listed(cc)["devices"].as_array().unwrap().len();
    let path = finish(Command::new("sh").args(["-c", "command -v cc"]), "").out;
    symlink(path.trim(), machine.0.path().join("my-cc")).unwrap();
    let usual = count("");
    for cc in ["cc", path.trim(), "./my-cc", "env cc"] {
        assert_eq!(count(cc), usual, "{cc}");
    }
    assert_eq!(count("cc -g"), usual + 3);
    assert_eq!(listed("absent")["absent"][0]["message"], "there is no C compiler `absent`");
}

#[test]
fn on_windows_a_path_keeps_its_backslashes_and_no_flag_is_for_unix() {
    let compiler =
        Compiler::on(Host::Windows, r#""C:\Program Files\LLVM\clang.exe" -I\\host\include"#).unwrap();
    let words = compiler.words("kernel.c", "kernel.dll");
    assert_eq!(words[0], r"C:\Program Files\LLVM\clang.exe");
    let holds = |word: &str| words.iter().any(|it| it == word);
    assert!(holds(r"-I\\host\include") && !holds("-fPIC") && !holds("-lm"), "{words:?}");
}

#[test]
fn a_broken_opencl_platform_is_named_and_hides_no_other() {
    if !has(Backend::Opencl) {
        return;
    }
    let machine = Machine::new().with_library(
        "loader.so",
        include_str!("files/libopencl.c"),
        "-Wl,--no-as-needed -l:libOpenCL.so.1",
    );
    let run = |arguments: &str| {
        let mut command = program(arguments);
        finish(command.env("OPENCL_DYLIB_PATH", machine.0.path().join("loader.so")), SCALE)
    };
    let report = run("parity - --backend opencl --json --shard 2/2").json();
    assert_eq!(report["devices"][0]["device"], "0", "{report:#}");
    let message = report["absent"][0]["message"].as_str().unwrap();
    assert!(message.contains("Broken") && message.contains("CL_OUT_OF_HOST_MEMORY"), "{message}");
    run("run - --backend opencl").with_status(0);
    run("run - --backend opencl --device its-gpu").with_status(3).says("Broken");
}

#[test]
fn each_nvrtc_is_found_and_tried_and_a_gpu_that_none_knows_is_skipped() {
    const NVRTC: &str = include_str!("files/libnvrtc.c");
    let with_gpu = |machine: Machine, major: u32| {
        machine.with_library("libcuda.so", include_str!("files/libcuda.c"), &format!("-DMAJOR={major}"))
    };
    let machine = Machine::new().with_library("libnvrtc.so.13", NVRTC, "-DVERSION=13 -DKNOWN=981");
    let machine = with_gpu(machine, 1);
    machine.run("run s.py --backend cuda").with_status(3).says("capability, 1.1").says("13.7").says("older");

    let machine = with_gpu(machine.with_library("libnvrtc.so.12", NVRTC, "-DVERSION=12 -DKNOWN=971"), 99);
    let cell = &machine.run("parity s.py --backend cuda --json").with_status(3).json()["cells"][0];
    assert!(
        cell["status"] == "skipped" && cell["message"].as_str().unwrap().ends_with("12.7 or 13.7"),
        "{cell}"
    );
    machine.run("run s.py --backend cuda").with_status(3).says("newer NVRTC");
    // The driver is reached with the output of whichever knows the GPU.
    [97, 98].into_iter().fold(machine, |machine, major| {
        let machine = with_gpu(machine, major);
        machine.run("run s.py --backend cuda").with_status(3).says("update the driver");
        machine
    });
}

#[test]
fn a_timer_is_believed_only_once_it_has_agreed_with_the_wall_clock() {
    let times = |rate: f64| {
        let mut stopwatch = Stopwatch::default();
        // The work of each batch, and what the host adds to it.
        [(0.001, 1.0), (0.5, 0.0625), (0.5, 4.0)]
            .map(|(work, host)| stopwatch.choose(Some(work * rate), work + host))
    };
    assert_eq!(times(1.0), [1.001, 0.5, 0.5]);
    for wrong in [3.0 / 125.0, 125.0 / 3.0, 0.0] {
        assert_eq!(times(wrong), [1.001, 0.5625, 4.5], "{wrong}");
    }
}
