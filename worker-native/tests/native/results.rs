//! What a run may call a match.

use std::fs;
use std::process::Command;

use loopscope::backend::Backend;
use loopscope_core::device::npy;
use loopscope_core::host::{Array, Arrays, Dtype};

use crate::{Finished, RACE, SCALE, finish, has, loopscope};

const PRODUCT: &str = r#"knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k] * b[k, j])")
knl = lp.add_dtypes(knl, {"a, b": np.float32})
knl = lp.split_iname(knl, "i", 16)
"#;

/// The interchange is wrong, but shows only where `a` is not zero beyond its first 1,000 rows.
const LATE: &str = r#"knl = lp.make_kernel("{[i, j]: 1 <= i < n and 0 <= j < n - 1}", """
    for i, j
        a[i, j] = a[i - 1, j + 1] + (1 if i > 1000 else 0)*j
    end""", [lp.GlobalArg("a", np.float32, shape="n, n"), ...])
knl = lp.prioritize_loops(knl, "j, i")
"#;

fn filled(folder: &tempfile::TempDir, names: &[&str], size: usize, value: f32) -> String {
    let array =
        Array { dtype: Dtype::F32, shape: vec![size, size], bytes: value.to_le_bytes().repeat(size * size) };
    let arrays: Arrays = names.iter().map(|&name| (name.to_owned(), array.clone())).collect();
    let path = folder.path().join("in.npz");
    fs::write(&path, npy::write(&arrays).unwrap()).unwrap();
    format!("{path:?}")
}

fn cell(arguments: &str, script: &str) -> serde_json::Value {
    loopscope(&format!("parity - --json {arguments}"), script).json()["cells"][0].clone()
}

#[test]
fn a_run_too_large_for_the_interpreter_is_checked_on_its_own_data() {
    let folder = tempfile::tempdir().unwrap();
    let ones = cell(
        &format!("--backend c --device cc --inputs {}", filled(&folder, &["a", "b"], 200, 1.0)),
        PRODUCT,
    );
    assert!(ones["status"] == "match" && ones["sizes"]["n"] == 200, "{ones}");
    assert!(ones["message"].as_str().unwrap().starts_with("All 40000 values match"), "{ones}");

    let late =
        cell(&format!("--backend c --device cc --inputs {}", filled(&folder, &["a"], 1500, 0.0)), LATE);
    assert!(
        late["status"] == "mismatch" && late["message"].as_str().unwrap().contains("of 2250000 values"),
        "{late}"
    );
}

#[test]
fn a_run_that_was_not_made_is_no_match() {
    let large = cell(
        "--backend wasm --param n=3000",
        &SCALE.replace("< n", "< 9000*n").replace("[i]\")", "[i % 7]\")"),
    );
    assert!(
        large["status"] == "inconclusive" && large["message"].as_str().unwrap().contains("not checked"),
        "{large}"
    );
}

#[test]
fn a_lucky_match_says_so_in_every_report() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = format!("--backend c --device cc --junit {:?}", folder.path().join("j.xml"));
    loopscope(&format!("parity - {arguments}"), RACE)
        .says("1 match by luck")
        .says("That is luck: step 3 makes a race");
    assert!(fs::read_to_string(folder.path().join("j.xml")).unwrap().contains("skipped=\"1\""));
    assert_eq!(cell(&arguments, RACE)["lucky"], true);
    loopscope("run - --backend c", RACE).with_status(0).says("Match, by luck");
    loopscope("bench - --backend c --samples 1", RACE).with_status(0).says("Match, by luck");
}

#[test]
fn outputs_that_a_device_gets_wrong_are_not_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.npz");
    let roots = SCALE.replace("2 * a[i]", "sqrt(a[i])");
    loopscope(&format!("run - --backend c --outputs {path:?} --device 'cc -Dsqrtf=cbrtf'"), &roots)
        .with_status(1)
        .says("were not saved");
    assert!(!path.exists());
}

fn saved_program(script: &str, arguments: &str) -> Finished {
    built(&loopscope(&format!("gen - --target c --standalone {arguments}"), script).with_status(0).out)
}

pub fn built(text: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let flags = "-std=c99 -Wall -Wextra -pedantic -Werror -x c - -o program -lm";
    finish(Command::new("cc").args(flags.split(' ')).current_dir(&folder), text).with_status(0);
    finish(&mut Command::new(folder.path().join("program")), "")
}

#[test]
fn a_saved_program_fails_as_the_run_does_or_says_why_not() {
    let interchanged = include_str!("../../../examples/wrong_interchange.py");
    saved_program(interchanged, "--param n=6").with_status(1).says("but should be");
    saved_program(RACE, "").with_status(0).says("That is luck");
    let gather = r#"knl = lp.make_kernel("{[i]: 0 <= i < 4}", "b[i] = a[k[i]]")"#;
    let text = loopscope("gen - --target c --standalone", gather).with_status(0).out;
    built(&text).with_status(0);
    built(&text.replacen("k[i] < 0", "k[i] >= 0", 1)).with_status(1).says("An index left its array");
    let right = saved_program(PRODUCT, "--param n=9").with_status(0).says("0 numbers are wrong");
    assert!(!right.out.contains("luck"));
}

#[test]
fn no_name_in_a_script_meets_one_in_the_saved_program() {
    let names = [
        "buffer",
        "wrong",
        "upload",
        "data0",
        "rand",
        "remove",
        "stdin",
        "kernel_buffer",
        "inputs",
        "COMPARE",
    ];
    let table = |name| {
        format!(
            "lp.TemporaryVariable('{name}', initializer=np.arange(4, dtype=np.float32), shape=lp.auto, read_only=True, \
             address_space=lp.AddressSpace.GLOBAL), "
        )
    };
    let (tables, sum) = (names.map(table).concat(), names.map(|name| format!("{name}[i % 4]")).join(" + "));
    let script = format!(
        "pair = np.dtype([('x', np.float32), ('y', np.float32)])\n\
         pair = cl.tools.get_or_register_dtype('FILE', pair)\n\
         knl = lp.make_kernel('{{[i]: 0 <= i < n}}', 'out[i] = p.x + {sum}', \
         [{tables}lp.ValueArg('p', pair), ...], name='download')"
    );
    saved_program(&script, "--param n=5").with_status(0).says("0 numbers are wrong");
}

#[test]
fn inputs_that_loopscope_makes_up_never_fail_a_kernel_that_is_right_on_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, dtype: Dtype, bytes: Vec<u8>| {
        let (path, shape) = (folder.path().join(format!("{name}.npz")), vec![bytes.len() / 4]);
        fs::write(
            &path,
            npy::write(&Arrays::from([(name.to_owned(), Array { dtype, shape, bytes })])).unwrap(),
        )
        .unwrap();
        format!("--inputs {path:?}")
    };
    let padded =
        r#"knl = lp.make_kernel("{[k]: 0 <= k < 2}", "y[0] = sum(k, w[k]*x[col[k]] if w[k] != 0 else 0)")"#;
    let weights = save("w", Dtype::F32, [0.5f32, 0.0].map(f32::to_le_bytes).concat());
    let inputs = weights + " " + &save("col", Dtype::I32, [0i32, -1].map(i32::to_le_bytes).concat());
    loopscope(&format!("run - --backend c {inputs}"), padded).with_status(0).says("Match.");
    saved_program(padded, &inputs).with_status(0);

    let from_one = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "y[i] = sum(j, x[one[j] - 1])",
    [lp.GlobalArg("x", np.int32, shape="n"), ...])
knl = lp.split_iname(knl, "i", 4)"#;
    let inputs = save("one", Dtype::I32, (1..=3000).flat_map(i32::to_le_bytes).collect());
    assert_eq!(cell(&format!("--backend c --device cc {inputs}"), from_one)["status"], "match");
}

#[test]
fn a_loop_that_data_make_long_is_not_left_to_the_interpreter() {
    let long = r#"knl = lp.make_kernel(["{[i]: 0 <= i < 2}", "{[k]: 0 <= k < count}"],
    ["<> count = 200000000 + x[0] % 2", "y[i] = sum(k, k)"])
knl = lp.add_dtypes(knl, {"x": np.int32})"#;
    loopscope("run - --backend c", long).with_status(0).says("Unchecked");
}

#[test]
fn a_stride_that_makes_an_output_overlap_is_refused() {
    let strided = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}", "b[i, j] = i",
    [lp.GlobalArg("b", np.float32, shape="8, 8", strides="ld, 1"), lp.ValueArg("ld", np.int32)])"#;
    loopscope("run - --backend c --param ld=2", strided).with_status(1).says("share an address");
    loopscope("run - --backend c --param ld=9", strided).with_status(0).says("Match.");
}

#[test]
fn a_mismatch_names_the_narrowing_that_may_have_made_it() {
    if has(Backend::Wgpu) {
        let wide = r#"knl = lp.make_kernel("{[i]: 0 <= i < 4}", "y[i] = int64(i + 1)*2000000000")"#;
        loopscope("run - --backend wgpu --narrow", wide).with_status(1).says("narrowed to 32 bits");
    }
}
