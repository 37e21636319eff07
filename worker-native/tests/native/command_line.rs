//! The commands as a user meets them: output, messages and exit statuses.

use std::fs;
use std::process::Command;

use base::random::Random;
use loopscope::backend::Backend;
use loopscope_core::device::npy;
use loopscope_core::link::{self, Link};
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
fn gen_warns_of_a_size_that_it_does_not_use() {
    loopscope("gen - --target c --param n=4", SCALE).with_status(0).says("without `--standalone`");
    assert_eq!(loopscope("gen - --target c", SCALE).err, "");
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
        ("run - --backend interp --inputs .", "cannot read ."),
        ("check 'absent #2.py'", "cannot read absent #2.py"),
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

/// Finite numbers of every sign and size.
pub fn float64s(count: usize) -> Vec<f64> {
    let mut random = Random::new(0);
    let mut half = || random.between(0, u32::MAX.into()) as u64;
    std::iter::repeat_with(|| f64::from_bits(half() << 32 | half()))
        .filter(|it| it.is_finite())
        .take(count)
        .collect()
}

#[test]
fn every_float64_survives_a_link() {
    let params = float64s(20_000).into_iter().enumerate().map(|(at, value)| (format!("p{at}"), value));
    let made = Link { params: params.collect(), ..Link::default() };
    assert!(link::decode(&link::encode(&made)).unwrap().params == made.params);
}

#[test]
#[cfg(unix)]
fn every_float64_reaches_a_cell_of_parity_with_all_its_bits() {
    let (folder, values) = (tempfile::tempdir().unwrap(), float64s(40));
    // This compiler gets the kernel wrong, unless every scalar equals its constant.
    let compiler =
        r#"for it; do case $it in *.c) sed -i.old 's/ 7777 / 1 /' "$it";; esac; done; exec cc "$@""#;
    fs::write(folder.path().join("compiler"), compiler).unwrap();
    let differs: Vec<_> = (0..values.len()).map(|at| format!("p{at} != c[{at}]")).collect();
    let script = format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < 1}}', 'y[i] = 7777 if {} else 0', [lp.TemporaryVariable('c', \
         initializer=np.array({values:?}), read_only=True, address_space=lp.AddressSpace.GLOBAL), ...])\n\
         knl = lp.add_dtypes(knl, {{f'p{{at}}': np.float64 for at in range({})}})",
        differs.join(" or "),
        values.len()
    );
    let params: String =
        values.iter().enumerate().map(|(at, value)| format!(" --param p{at}={value:?}")).collect();
    let parity = |more: &str| {
        let mut command = program(&format!("parity - --backend c --device 'sh compiler' {params} {more}"));
        finish(command.current_dir(&folder), &script)
    };
    parity("").with_status(0);
    parity(&format!("--param p0={:?}", values[0].next_up())).with_status(1).says("mismatch");
}

#[test]
fn a_link_restores_its_narrowing() {
    let doubles = SCALE.replace("float32", "float64");
    let url = loopscope("link - --narrow --param n=8", &doubles).with_status(0).out;
    assert!(link::decode(&loopscope(&format!("link {url}"), "").out).unwrap().narrow);
    if has(Backend::Wgpu) {
        for command in ["run", "bench --samples 1", "parity --device 0"] {
            loopscope(&format!("{command} {url} --backend wgpu"), "").with_status(0);
        }
        loopscope(&format!("shrink {url} --backend wgpu"), "").with_status(1).says("no failure");
    }
}

#[test]
fn a_link_names_the_inputs_that_it_could_not_carry() {
    let source = SCALE.replace(", 4,", ", ls.choose(4, 8),");
    let url = link::url("", &Link { source, left_out: vec!["mine.npz".to_owned()], ..Link::default() });
    let folder = tempfile::tempdir().unwrap();
    let empty = folder.path().join("empty.npz");
    fs::write(&empty, npy::write(&Default::default()).unwrap()).unwrap();
    let commands = ["run", "parity", "shrink", "bench --samples 1", "tune --samples 1"];
    let commands = commands.map(|command| format!("{command} --backend interp"));
    for command in commands.iter().map(String::as_str).chain(["gen --target c --standalone"]) {
        let mut command = program(&format!("{command} '{url}' --param n=8"));
        assert_eq!(finish(&mut command, "").err.matches("mine.npz").count(), 1, "{command:?}");
        assert!(!finish(command.arg("--inputs").arg(&empty), "").err.contains("mine.npz"), "{command:?}");
    }
}

#[test]
fn a_file_in_another_encoding_is_to_be_saved_as_utf_8() {
    let utf16: Vec<u8> = format!("\u{feff}{SCALE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, line) in [(utf16, "line 1 "), ([SCALE.as_bytes(), b"# caf\xe9\n"].concat(), "line 4 ")] {
        for command in ["check -", "import -"] {
            finish(&mut program(command), &bytes).with_status(1).says(line).says("save it as UTF-8");
        }
    }
}

#[test]
fn a_file_that_is_too_long_is_refused_rather_than_cut() {
    loopscope("link -", &"#".repeat(17 << 20)).with_status(1).says("longer than 16 MiB");
}
