use std::process::ExitCode;

/// Only the pages that are touched are allocated. Generated C keeps its temporary arrays on this stack too.
const STACK_BYTES: usize = 512 << 20;

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // With no desktop, Mesa's layer that orders Vulkan devices only prints lines that look like errors.
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(loopscope::main);
    thread.expect("the system can start a thread").join().unwrap_or_else(|_| {
        eprintln!(
            "This is a fault in loopscope. Please report it, with the link that `loopscope link` prints."
        );
        ExitCode::FAILURE
    })
}
