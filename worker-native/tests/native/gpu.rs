//! What only a real GPU shows. CI has none, so these are counted skips there too.

use std::process::Command;

use loopscope::backend::Backend;
use serde_json::Value;

use crate::{Finished, SCALE, announce, finish, loopscope, pipelines};

/// A device that takes its work-items in turn gets this right.
const COUNT: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < 100000}", """
    for i
        total[0] = total[0] + abs(x[i]) + 1
    end""", [lp.GlobalArg("total", np.int32, shape=(1,), for_atomic=True), lp.GlobalArg("x", np.int32, shape=lp.auto)])
knl = lp.split_iname(knl, "i", 128, outer_tag="g.0", inner_tag="l.0")
"#;

/// The name of the machine's GPU, as CUDA gives it.
pub fn gpu(test: &str) -> Option<String> {
    let devices = Backend::Cuda
        .devices()
        .inspect_err(|why| announce(&format!("skipped: {test}, since {}", why.message)));
    Some(devices.ok()?.first()?.name.clone())
}

/// A cell for each back end that reaches the GPU.
pub fn cells(gpu: &str, script: &str, more: &str) -> Vec<Value> {
    let listed = loopscope("devices --json", "").json();
    let reaches = |backend: &Backend| {
        let is_it =
            |it: &Value| it["backend"] == backend.to_string() && it["name"].as_str().unwrap().contains(gpu);
        listed["devices"].as_array().unwrap().iter().any(is_it)
    };
    let cell = |backend| {
        let report =
            loopscope(&format!("parity - --json --backend {backend} --device '{gpu}' {more}"), script).json();
        announce(&format!("{backend} on {gpu}: {}", report["cells"][0]["status"]));
        report["cells"][0].clone()
    };
    let cells: Vec<Value> =
        [Backend::Cuda, Backend::Opencl, Backend::Wgpu].into_iter().filter(reaches).map(cell).collect();
    assert!(!cells.is_empty());
    cells
}

#[test]
fn a_race_loses_updates_and_an_atomic_update_loses_none() {
    let Some(gpu) = gpu("a race on a GPU") else { return };
    for (script, status) in [(COUNT.to_owned(), "mismatch"), (COUNT.replace("+ 1", "+ 1 {atomic}"), "match")]
    {
        for cell in cells(&gpu, &script, "") {
            assert!(cell["status"] == status && cell["lucky"] == false, "{cell}");
        }
    }
}

#[test]
fn an_index_past_the_end_is_named() {
    let Some(gpu) = gpu("a bad index on a GPU") else { return };
    let script = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "out[i] = table[abs(pick[i]) % 2 + (i // 700)*7]",
    [lp.GlobalArg("table", np.float32, shape=(8,)), lp.GlobalArg("pick", np.int32, shape="n"), ...])
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")"#;
    // The run is too large for the interpreter, so the device alone can find the fault.
    for cell in cells(&gpu, script, "--param n=4000000") {
        assert!(
            cell["status"] == "error" && cell["message"].as_str().unwrap().contains("out of bounds"),
            "{cell}"
        );
    }
}

#[test]
fn a_large_product_is_checked_in_full() {
    let Some(gpu) = gpu("a large product on a GPU") else { return };
    for cell in cells(&gpu, include_str!("../../../examples/tiled_matmul.py"), "--param n=600") {
        assert!(cell["message"].as_str().unwrap().starts_with("All 360000 values match"), "{cell}");
    }
}

#[test]
fn asynchronous_copies_match_in_short_and_long_loops() {
    let Some(gpu) = gpu("asynchronous copies on a GPU") else { return };
    for script in pipelines::variants().map(|(script, _)| script).into_iter().chain([pipelines::large()]) {
        for depth in [4, 36, 1028] {
            let command = format!("parity - --backend cuda --device '{gpu}' --param n=43 --param p={depth}");
            loopscope(&command, &script).with_status(0).says("1 match");
        }
    }
}

#[test]
fn a_saved_cuda_program_compiles_and_runs() {
    let Some(gpu) = gpu("a saved CUDA program") else { return };
    let build_and_run = |script: &str| -> Finished {
        let (folder, text) =
            (tempfile::tempdir().unwrap(), loopscope("gen - --target cuda --standalone", script).out);
        std::fs::write(folder.path().join("program.c"), &text).unwrap();
        let command =
            text.lines().find_map(|line| line.trim_start_matches([' ', '*']).strip_prefix("cc ")).unwrap();
        let home = std::env::var("CUDA_HOME").unwrap_or_else(|_| "/usr/local/cuda".to_owned());
        finish(
            Command::new("sh")
                .args(["-c", &format!("cc {command}")])
                .env("CUDA_HOME", home)
                .current_dir(&folder),
            "",
        )
    };
    build_and_run(SCALE).with_status(0).says(&gpu).says("0 numbers are wrong");
    build_and_run(&pipelines::large()).with_status(0).says("0 numbers are wrong");
    build_and_run(COUNT).with_status(1).says("total[0] is");
}
