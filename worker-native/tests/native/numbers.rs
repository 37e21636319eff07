//! Every back end computes what the reference does: each math function over its domain, and random expressions.

#[path = "../../../tests/numbers/scripts.rs"]
mod scripts;

use loopscope::backend::Backend;
use scripts::{NARROW, WIDE};

use crate::{has, loopscope};

/// WebGPU has no 64-bit types. It computes the 8- and 16-bit casts exactly, but only when asked to narrow.
fn agree(narrow: &[String], wide: &[String]) {
    let mut faults = Vec::new();
    for backend in [Backend::Interp, Backend::C, Backend::Wasm, Backend::Opencl, Backend::Wgpu]
        .into_iter()
        .filter(|it| has(*it))
    {
        for script in narrow.iter().chain(wide.iter().filter(|_| backend != Backend::Wgpu)) {
            // Oclgrind's own `sinpi` is less accurate than OpenCL demands, so only the first device is asked.
            let device = if backend == Backend::Opencl { "--device 0" } else { "" };
            let finished = loopscope(&format!("parity - --narrow --backend {backend} {device}"), script);
            if finished.status != 0 {
                faults.push(format!("{script}{}{}", finished.out, finished.err));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn math_functions_agree_over_their_domains() {
    agree(&scripts::sweeps(NARROW), &scripts::sweeps(WIDE));
}

/// The variables `SEED` and `CASES` set the first seed and the count.
#[test]
fn random_expressions_agree() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let seeds = setting("SEED", 0)..setting("SEED", 0) + setting("CASES", 1);
    let of = |types| seeds.clone().map(|seed| scripts::random_expressions(types, seed)).collect::<Vec<_>>();
    agree(&of(NARROW), &of(WIDE));
}
