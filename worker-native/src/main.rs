use std::io::{self, Write};
use std::process::ExitCode;

use loopscope_core::STACK_BYTES;

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // With no desktop, Mesa's layer that orders Vulkan devices only prints lines that look like errors.
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    // A write past `ulimit -f` then fails as one to a full disk does, rather than ending the process.
    // SAFETY: ignoring a signal installs no code.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    // The main thread has less stack on some systems.
    let (status, message) = match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(loopscope::main) {
        Ok(thread) => match thread.join() {
            Ok(status) => return status,
            Err(_) => (
                1,
                "This is a fault in loopscope. Please report it, with the link that `loopscope link` prints."
                    .to_owned(),
            ),
        },
        Err(error) => (2, format!("error: cannot reserve a stack of {} MiB: {error}", STACK_BYTES >> 20)),
    };
    // There is nowhere left to report a failure to write here.
    let _ = writeln!(io::stderr(), "{message}");
    ExitCode::from(status)
}
