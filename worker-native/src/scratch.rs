//! A temporary folder and the processes that work in it. Neither outlives this process, however it ends.
//!
//! The processes form a group, which is killed when its [`Scratch`] is dropped, or on SIGINT or SIGTERM. A process
//! that crashes or is killed cannot tidy up, so the group's leader is a shell that waits for this process to end.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs, io};

pub struct Scratch {
    folder: PathBuf,
}

/// What there is to tidy up for one [`Scratch`].
struct Remains {
    folder: PathBuf,
    /// The leader of the process group, where the system has groups.
    keeper: Option<Child>,
}

static LIVE: Mutex<Vec<Remains>> = Mutex::new(Vec::new());
static NESTED: AtomicBool = AtomicBool::new(false);

fn live() -> MutexGuard<'static, Vec<Remains>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that this process works in its parent's [`Scratch`], whose group must hold all that it starts.
pub fn nest() {
    NESTED.store(true, Ordering::Relaxed);
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::inside(&env::temp_dir())
    }

    pub fn inside(parent: &Path) -> io::Result<Self> {
        let mut live = live();
        let folder = tempfile::Builder::new().prefix(".loopscope-").tempdir_in(parent);
        // The library's own message would name the folder that was never made.
        let folder = folder.map_err(|error| {
            let why =
                if parent.exists() { error.kind().to_string() } else { "there is no such folder".to_owned() };
            io::Error::new(error.kind(), format!("no file can be made in {}: {why}", parent.display()))
        })?;
        let folder = folder.keep();
        let keeper = if NESTED.load(Ordering::Relaxed) { None } else { group::start(&folder) };
        live.push(Remains { folder: folder.clone(), keeper });
        Ok(Self { folder })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Starts a process in the group, with its temporary files in the folder.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let live = live();
        if let Some(keeper) =
            live.iter().find(|it| it.folder == self.folder).and_then(|it| it.keeper.as_ref())
        {
            group::join(command, keeper);
        }
        command.env("TMPDIR", &self.folder).spawn()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        live().retain(|remains| remains.folder != self.folder);
    }
}

impl Drop for Remains {
    fn drop(&mut self) {
        if let Some(keeper) = &mut self.keeper {
            group::kill(keeper);
        }
        // A process may make one last file as it dies.
        let _ = fs::remove_dir_all(&self.folder).or_else(|_| fs::remove_dir_all(&self.folder));
    }
}

/// Makes SIGINT and SIGTERM tidy up before they end this process.
#[cfg(unix)]
pub fn tidy_on_signals() {
    use signal_hook::{iterator::Signals, low_level};

    // A shell starts a background job with SIGINT ignored, and it must stay so.
    let is_heeded = |&signal: &i32| {
        // SAFETY: zeros are a valid `sigaction`, and a null action only asks for the present one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction != libc::SIG_IGN
        }
    };
    // Without a handler, the keepers tidy up a moment later.
    let Ok(mut signals) = Signals::new([libc::SIGINT, libc::SIGTERM].into_iter().filter(is_heeded)) else {
        return;
    };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            // The lock is held to the end, so that no thread starts more or reports these deaths.
            let mut live = live();
            live.clear();
            let _ = low_level::emulate_default_handler(signal);
        }
    });
}

#[cfg(unix)]
mod group {
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command, Stdio};

    /// Nothing is written to its input, so `read` returns when the system closes the pipe's other end.
    const KEEPER: &str =
        r#"trap '' HUP INT QUIT TERM; read _; kill -s TERM 0; command -p rm -rf -- "$1"; kill -s KILL 0"#;

    pub fn start(folder: &Path) -> Option<Child> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", KEEPER, "sh"]).arg(folder).env_clear().process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    }

    pub fn join(command: &mut Command, keeper: &Child) {
        command.process_group(keeper.id().cast_signed());
    }

    pub fn kill(keeper: &mut Child) {
        // SAFETY: the keeper has not been waited for, so no other group can have its number.
        unsafe { libc::killpg(keeper.id().cast_signed(), libc::SIGKILL) };
        let _ = keeper.wait();
    }
}

#[cfg(not(unix))]
mod group {
    use std::path::Path;
    use std::process::{Child, Command};

    pub fn start(_: &Path) -> Option<Child> {
        None
    }

    pub fn join(_: &mut Command, _: &Child) {}

    pub fn kill(_: &mut Child) {}
}
