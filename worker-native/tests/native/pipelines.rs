//! Asynchronous copies, swizzles and large shared memory in CUDA, as far as they show with no GPU.

use std::process::Command;

use loopscope::backend::cuda;
use loopscope_core::{Document, Target};

use crate::{finish, loopscope, skip};

const PRODUCT: &str = include_str!("../../../tests/targets/pipelined_product.py");

/// The product with other depths of pipeline, and with copies of 4 bytes. Each has the batches that stay pending.
pub fn variants() -> [(String, u32); 5] {
    let with = |options| PRODUCT.replace("buffers=3", options);
    [
        (PRODUCT.to_owned(), 1),
        (with("buffers=2"), 0),
        (with("buffers=5"), 3),
        (with("buffers=4, ahead=2, fetch_last=True"), 1),
        (PRODUCT.replace("p mod 4 = 0", "p >= 1"), 1),
    ]
}

/// Its tiles take 64 KiB.
pub fn large() -> String {
    PRODUCT.to_owned() + "for name in 'ab':\n    knl = lp.add_padding(knl, name + '_fetch', 1, 344)\n"
}

/// The code, and its notes.
fn in_cuda(script: &str) -> (String, String) {
    let document = Document::new(script);
    let code = document.generate(document.last_step().unwrap(), Target::Cuda).unwrap();
    (code.text.clone(), code.notes.iter().map(|note| note.message.clone()).collect())
}

#[test]
fn each_wait_is_enough_and_no_later_one_would_be() {
    if !Command::new("c++").arg("--version").output().is_ok_and(|it| it.status.success()) {
        return skip("a model of asynchronous copies, since there is no C++ compiler");
    }
    let (mut program, mut calls) = (include_str!("files/late_copies.cc").to_owned(), String::new());
    for (at, (script, pending)) in variants().into_iter().enumerate() {
        let (code, notes) = in_cuda(&script);
        assert!(code.contains(&format!("await_copies<{pending}>")) && notes.is_empty(), "{notes}\n{code}");
        let own: String = code.split_inclusive("\n\n").filter(|part| !part.contains("cp.async")).collect();
        program += &format!("namespace v{at} {{\n{}}}\n", own.replace("extern \"C\"", ""));
        calls += &format!("report([] {{ call(v{at}::loopy_kernel); }});\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", "c++ -w -x c++ - && ./a.out"]).current_dir(&folder);
    let finished = finish(&mut command, format!("{program}int main() {{\n{calls}}}\n")).with_status(0);
    assert_eq!(finished.out, "right wrong \n".repeat(variants().len()));
}

#[test]
fn nvrtc_compiles_asynchronous_copies_and_a_pool() {
    if let Err(why) = cuda::compile("", (9, 0), &mut Vec::new()) {
        return skip(&format!("CUDA code, since {}", why.message));
    }
    let [.., (narrow, _)] = variants();
    for (script, capability) in [(large(), (9, 0)), (narrow, (8, 0)), (PRODUCT.to_owned(), (7, 5))] {
        let mut warnings = Vec::new();
        cuda::compile(&in_cuda(&script).0, capability, &mut warnings).unwrap();
        assert_eq!(warnings, [""; 0]);
    }
}

#[test]
fn a_ragged_tile_is_copied_in_whole_vectors() {
    let (code, _) = in_cuda(PRODUCT);
    assert!(code.contains("__shared__ __align__(1024) float4 a_fetch[192];"), "{code}");
    assert_eq!(
        code.matches("start_copy(a_fetch[").count(),
        2,
        "one before the loop's bulk and one in it: {code}"
    );
}

#[test]
fn over_48_kib_the_code_says_how_to_launch_it() {
    assert!(!in_cuda(PRODUCT).0.contains("dynamic"));
    assert!(in_cuda(&large()).0.contains("// Launch it with 66816 bytes of dynamic shared memory"));
    loopscope("gen - --target cuda --standalone", &large()).with_status(0).says("{8, 8, 1}, 66816,");
}

#[test]
fn a_copy_that_cannot_be_asynchronous_says_why() {
    let script = |statement: &str, dtype: &str, options: &str| {
        format!(
            "knl = lp.make_kernel('{{[k, i, j]: 0 <= k < n and 0 <= i, j < 4}}', \"\"\"for k\n\
             <> t[j] = x[k, j] {{id=fetch, dep=*}}\n{statement} {{dep=fetch}}\nend\"\"\", \
             [lp.GlobalArg('x, y', np.{dtype}, shape='n + 3, 4'), ...])\n\
             knl = lp.tag_inames(knl, 'i:l.0, j:l.0')\nknl = ls.pipeline(knl, 't', 'k', {options})"
        )
    };
    let flip = "y[k, i] = t[3 - i]";
    for (script, reason) in [
        (script(flip, "int8", "3"), "none moves 4, 8 or 16 aligned bytes"),
        (script("y[k, i] = t[i]", "float32", "3"), "no loop holds them all, after a barrier"),
        (script(flip, "float32", "2, ahead=2, fetch_last=True"), "may also use its place"),
        (script("x[k + 2, i] = t[3 - i]", "float32", "3"), "or write its source"),
    ] {
        let (code, notes) = in_cuda(&script);
        assert!(!code.contains("start_copy") && notes.contains(reason), "{script}\n{notes}\n{code}");
    }
    // A source that the next iteration overwrites is waited for sooner.
    assert!(in_cuda(&script(flip, "float32", "4")).0.contains("await_copies<2>"));
    let (code, _) = in_cuda(&script("x[k + 2, i] = t[3 - i]", "float32", "4"));
    assert!(
        code.contains("start_copy(t[")
            && !code.contains("await_copies<1>")
            && !code.contains("await_copies<2>")
    );
}

#[test]
fn a_swizzle_outlives_later_steps_or_refuses_them() {
    let after = |step: &str| loopscope("gen - --target wgsl", &format!("{PRODUCT}knl = {step}\n"));
    for step in [
        "lp.split_array_axis(knl, 'a_fetch, b_fetch', 1, 4)",
        "knl.copy(temporary_variables=knl.temporary_variables)",
        "lp.tag_array_axes(knl, 'a_fetch, b_fetch', 'N0, N2, N1')",
    ] {
        after(step).with_status(0).says(" ^ ");
    }
    let moved = after("lp.set_temporary_address_space(knl, 'a_fetch', 'private')");
    moved.with_status(1).says("`a_fetch` is swizzled, so it must be in local memory");
    after("ls.swizzle(knl, 'a_fetch', 16)").with_status(1).says("32, 64 or 128 bytes wide, not 16");
    assert!(!after("ls.swizzle(knl, 'a_fetch, b_fetch', 0)").with_status(0).out.contains(" ^ "));
}
