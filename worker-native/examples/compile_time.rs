//! For each script named, prints the median seconds from its text to OpenCL, and the bytes of code.
//! `bench/compiler.py` sets these beside loopy's.

use std::time::Instant;

// This brings the command's allocator.
use loopscope as _;
use loopscope_core::{Document, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for path in std::env::args().skip(1) {
        let source = std::fs::read_to_string(&path)?;
        let (mut seconds, mut bytes) = (Vec::new(), 0);
        for _ in 0..21 {
            let start = Instant::now();
            let document = Document::new(&source);
            let code = document.last_step().and_then(|last| document.generate(last, Target::OpenCl));
            bytes = code.map_err(|error| format!("{path}: {}", error.message))?.text.len();
            seconds.push(start.elapsed().as_secs_f64());
        }
        seconds.sort_by(f64::total_cmp);
        println!("{} {bytes}", seconds[seconds.len() / 2]);
    }
    Ok(())
}
