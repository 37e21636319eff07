//! The commands as a user meets them: output, messages and exit statuses.

use std::fs;
use std::process::Command;

use loopscope::backend::Backend;
use loopscope_core::device::npy;
use serde_json::json;

use crate::{RACE, SCALE, finish, has, loopscope, program, skip};

#[test]
fn gen_prints_each_target_and_counts_steps_from_one() {
    for (target, word) in
        [("opencl", "__kernel"), ("c", "for (int"), ("wgsl", "@compute"), ("cuda", "__global__")]
    {
        loopscope(&format!("gen - --target {target}"), SCALE).with_status(0).says(word);
    }
    assert!(!loopscope("gen - --target opencl --step 2", SCALE).with_status(0).out.contains("get_local_id"));
    loopscope("gen - --target opencl --step 3", SCALE).says("get_local_id");
}

#[test]
fn an_error_is_drawn_in_place_and_earlier_steps_still_generate() {
    let script = format!("{SCALE}knl = lp.split_iname(knl, \"i_iner\", 2)\n");
    let failed = loopscope("gen - --target c", &script)
        .with_status(1)
        .says("<stdin>:4:")
        .says("did you mean `i_inner`");
    assert_eq!(failed.out, "");
    loopscope("gen - --target c --step 3", &script).with_status(0);
}

#[test]
fn bad_usage_has_status_2() {
    for (arguments, words) in [
        ("gen - --target fortran", "possible values"),
        ("gen - --target c --step 0", "steps 1 to 3"),
        ("run - --backend interp --step 4", "steps 1 to 3"),
        ("run - --backend interp --param n", "n=64"),
        ("run - --backend interp --inputs absent.npz", "absent.npz"),
        ("check absent.py", "cannot read absent.py"),
        ("parity - --shard 3/2", "2/3"),
    ] {
        loopscope(arguments, SCALE).with_status(2).says(words);
    }
}

#[test]
fn a_script_cannot_drive_the_terminal() {
    let script = "knl = lp.make_kernel(\"{[i]: 0 <= i < n}\", \"a[i] = \x1b[2J\") # \u{9b}2J \u{202e}\n";
    let drawn = loopscope("check -", script).with_status(1).says("?[2J").err;
    assert!(!drawn.contains(['\x1b', '\u{9b}', '\u{202e}']), "{drawn:?}");
    finish(&mut program("check -"), b"# caf\xe9\n").with_status(1).says("UTF-8");
    loopscope("check -", "").with_status(1).says("no kernel");
}

#[test]
fn check_puts_a_change_of_meaning_on_its_line() {
    loopscope("check -", SCALE).with_status(0).says("preserves");
    let report = loopscope("check - --json", RACE).with_status(1).json();
    assert_eq!((&report["steps"][2]["line"], &report["steps"][2]["verdict"]), (&json!(3), &json!("changes")));
    assert_eq!(report["steps"][2]["witness"]["kind"], "race");
    let errors = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    assert_eq!(errors.map(|error| &error["line"]).collect::<Vec<_>>(), [3]);
}

#[test]
fn run_warns_of_a_change_of_meaning_and_refuses_an_access_out_of_bounds() {
    loopscope("run - --backend c", RACE).with_status(0).says("warning");
    let script = r#"knl = lp.make_kernel("{[i]: 0 <= i < 8}", "a[i + 1] = 1", [lp.GlobalArg("a", np.int32, shape=(8,))])"#;
    loopscope("run - --backend c", script).with_status(1).says("bounds");
}

#[test]
fn run_sums_up_its_outputs_and_saves_them() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "out[i] = i * i", [lp.GlobalArg("out", np.int32, shape="n"), ...])"#;
    let mut command = program("run - --backend c --param n=7 --outputs out.npz");
    finish(command.current_dir(&folder), script)
        .with_status(0)
        .says("n = 7")
        .says("out  int32[7]  0, 1, 4, 9, 16, 25, …");
    let saved = npy::read("out.npz", &fs::read(folder.path().join("out.npz")).unwrap()).unwrap();
    assert_eq!(saved["out"].bytes[24..], 36i32.to_le_bytes());
}

#[test]
fn a_link_carries_the_script_and_its_sizes() {
    let link = loopscope("link - --param n=5 --base https://example.org/play/", SCALE).with_status(0).out;
    assert!(link.starts_with("https://example.org/play/#"), "{link}");
    loopscope(&format!("run '{}' --backend interp", link.trim()), "").with_status(0).says("n = 5");
    loopscope(&format!("run '{}' --backend interp", &link[..link.len() - 9]), "").with_status(1).says("link");
}

#[test]
fn what_a_device_cannot_do_has_status_3() {
    if has(Backend::Wgpu) {
        let doubles = SCALE.replace("float32", "float64");
        loopscope("run - --backend wgpu", &doubles).with_status(3).says("--narrow");
        loopscope("run - --backend wgpu --narrow", &doubles).with_status(0).says("float64[");
        loopscope("run - --backend wgpu", &SCALE.replace(", 4,", ", 8192,"))
            .with_status(3)
            .says("8192 work-items");
        let long = loopscope("run - --backend wgpu --step 2 --param n=70000", SCALE).with_status(0);
        assert_eq!(long.err.contains("65535 iterations"), long.out.contains("llvmpipe"));
        loopscope("run - --backend wgpu --device 99", SCALE).with_status(3).says("choose from 0");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_machine_with_no_devices_is_told_what_to_install() {
    let empty = tempfile::tempdir().unwrap();
    let bare = |arguments: &str| {
        let mut command = program(arguments);
        command.env_clear().env("PATH", empty.path()).env("OCL_ICD_VENDORS", empty.path());
        finish(
            command.env("VK_ICD_FILENAMES", empty.path().join("none")).env("CUDA_VISIBLE_DEVICES", ""),
            SCALE,
        )
    };
    for (backend, advice) in [("c", "gcc"), ("opencl", "PoCL"), ("wgpu", "lavapipe"), ("cuda", "NVIDIA")] {
        bare(&format!("run - --backend {backend}")).with_status(3).says(advice);
    }
    bare("devices").with_status(0).says("interp").says("pocl-opencl-icd");
    bare("parity -").with_status(3).says("mesa-vulkan-drivers");
}

#[test]
fn oclgrind_fails_a_race() {
    let finished = loopscope("run - --backend opencl --device oclgrind", RACE);
    if finished.status == 3 {
        skip("Oclgrind, which is not installed")
    } else {
        drop(finished.with_status(1).says("data race"))
    }
}

#[test]
fn bench_times_a_kernel_that_is_right() {
    for backend in [Backend::C, Backend::Opencl, Backend::Wgpu].into_iter().filter(|&backend| has(backend)) {
        let arguments = format!("bench - --backend {backend} --param n=100 --samples 2 --json");
        let report = loopscope(&arguments, SCALE).with_status(0).json();
        assert_eq!((&report["bytes"], &report["seconds"]["samples"]), (&json!(800), &json!(2)));
        assert_eq!(report["flops"], 100.0);
        assert!(report["seconds"]["median"].as_f64() > Some(0.0));
    }
    let reversed =
        RACE.replace(r#"tag_inames(knl, {"i": "l.0"})"#, r#"affine_map_inames(knl, "i", "k", "k = -i")"#);
    loopscope("bench - --backend c", &reversed).with_status(1).says("not timed");
}

#[test]
fn a_standalone_program_checks_its_own_results() {
    let folder = tempfile::tempdir().unwrap();
    let build_and_run = |text: &str, library: &str| {
        let mut compile = Command::new("cc");
        compile.args("-std=c99 -Wall -Wextra -pedantic -Werror -x c - -o program".split(' ')).arg(library);
        finish(compile.current_dir(&folder), text).with_status(0);
        finish(&mut Command::new(folder.path().join("program")), "")
    };
    let text = loopscope("gen - --target c --standalone --param n=6", SCALE).with_status(0).out;
    build_and_run(&text, "-lm").with_status(0).says("0 numbers are wrong");
    build_and_run(&text.replacen("2.0f *", "3.0f *", 1), "-lm").with_status(1).says("6 numbers are wrong");

    if finish(Command::new("cc").args(["-E", "-"]), "#include <CL/cl.h>\n").status != 0 {
        return skip("the standalone OpenCL program, since there are no OpenCL headers");
    }
    let text = loopscope("gen - --target opencl --standalone --param n=6", SCALE).with_status(0).out;
    build_and_run(&text, "-lOpenCL").with_status(0).says("0 numbers are wrong");
}
