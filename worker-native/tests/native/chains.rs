//! Launches that run as one: each condition under which no wait is endless, and the values that arrive.

use loopscope::backend::{Backend, cuda};
use loopscope_core::device::{Features, Plan};
use loopscope_core::host::{Request, Run};
use loopscope_core::{Document, Target};

use crate::{gpu, has, loopscope, skip};

/// Each group of the last launch needs the totals of all the blocks before its own, in pairs.
const CHAIN: &str = r#"knl = lp.make_kernel(
    ["{[a]: 0 <= a < n}", "{[s]: 0 <= 2*s < n - 1}", "{[b]: 0 <= b < n}", "{[p]: 0 <= p < b // 2}",
     "{[i, j, k]: 0 <= i < 4 and 0 <= j < 4 and 0 <= k < 4}"], """
    <> total[a] = sum(i, x[a, i])
    ... gbarrier
    <> pair[s, j] = total[2*s] + j*total[2*s + 1]
    ... gbarrier
    y[b, k] = total[b] + sum(p, pair[p, 3 - k])
    """, [lp.GlobalArg("x, y", np.int32, shape="n, 4"), ...], seq_dependencies=True)
knl = lp.tag_inames(knl, "a:g.0, s:g.0, b:g.0, i:l.0, j:l.0, k:l.0")
knl = ls.chain_launches(knl, {"a": "a", "s": "2*s + 1", "b": "b"})
"#;

fn plan(script: &str, target: Target, has_fair_groups: bool) -> Plan {
    let run = Run::new(&Document::new(script), None, &Request::default(), Default::default()).unwrap();
    Plan::for_device(&run, target, Features { has_fair_groups, ..Features::default() }).unwrap()
}

#[test]
fn launches_are_joined_only_where_groups_cannot_starve() {
    let launches = |target, is_fair| plan(CHAIN, target, is_fair).launches.len();
    assert_eq!(
        [Target::Cuda, Target::Wgsl, Target::OpenCl, Target::C].map(|it| launches(it, false)),
        [2, 3, 3, 3]
    );
    assert_eq!(launches(Target::Wgsl, true), 2);
    // A run that tests its indices may skip a write.
    assert_eq!(plan(&CHAIN.replace("x[a, i]", "x[a, x[a, i]]"), Target::Cuda, true).launches.len(), 3);
}

#[test]
fn a_read_that_might_wait_for_ever_keeps_the_launches_apart() {
    let later = "written in a later turn, or never";
    for (old, new, reason) in [
        ("\"2*s + 1\"", "\"2*s\"", later),
        ("\"a\": \"a\"", "\"a\": \"a + 1\"", later),
        ("p < b // 2", "p <= b // 2", later),
        ("total[b] +", "total[n - 1 - b] +", later),
        ("2*s < n - 1", "2*s < n - 3", later),
        ("total[b] +", "total[x[b, 0] % n] +", "not affine"),
        ("pair[s, j] =", "pair[s, j // 2] =", "written twice"),
        ("x[a, i])", "x[a, i]) {if=x[a, 0] > 0}", "under a condition"),
        ("<> pair[s, j] =", "x[s, j] = 0\n<> pair[s, j] =", "`x` passes between them and is no temporary"),
        ("np.int32", "np.int64", "32-bit"),
        ("0 <= i < 4", "0 <= i < 2", "differ in size"),
        ("\"s\": \"2*s + 1\", ", "", "next to the others"),
    ] {
        let document = Document::new(&CHAIN.replace(old, new));
        let code = document.generate(document.last_step().unwrap(), Target::Cuda).unwrap();
        assert!(code.notes.iter().any(|it| it.message.contains(reason)), "{new}: {:?}", code.notes);
        assert_eq!(code.entries.len(), 3, "{new}");
    }
}

#[test]
fn the_single_pass_scan_is_proved_and_joined() {
    let script = include_str!("../../../examples/fast/cuda/scan.py");
    let [apart, joined] = [false, true].map(|is_fair| plan(script, Target::OpenCl, is_fair).code.text);
    assert!(joined.matches("__kernel").count() < apart.matches("__kernel").count(), "{joined}");
    loopscope("check -", script).with_status(0);
    loopscope("run - --backend wasm --param n=8001", script).with_status(0).says("Match");
}

#[test]
fn the_joint_launch_compiles() {
    let module = naga::front::wgsl::parse_str(&plan(CHAIN, Target::Wgsl, true).code.text).unwrap();
    naga::valid::Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
    let mut warnings = Vec::new();
    if cuda::compile("", (7, 5), &mut warnings).inspect_err(|why| skip(&why.message)).is_ok() {
        cuda::compile(&plan(CHAIN, Target::Cuda, true).code.text, (7, 5), &mut warnings).unwrap();
        assert_eq!(warnings, [""; 0]);
    }
}

#[test]
fn a_pipelined_fetch_waits_for_its_values() {
    let script = r#"knl = lp.make_kernel(["{[a, t]: 0 <= a < n and 0 <= t < 4}", "{[b, i, j]: 0 <= b < n and 0 <= i < 4 and 0 <= j < 4*b}"],
    ["<> twice[4*a + t] = 2*x[4*a + t]", "... gbarrier", "y[b, i] = sum(j, twice[j]*i)"],
    [lp.GlobalArg("x", np.int32, shape="4*n"), ...], seq_dependencies=True)
knl = lp.tag_inames(knl, "a:g.0, b:g.0, t:l.0, i:l.0")
knl = lp.split_iname(knl, "j", 4)
knl = lp.add_prefetch(knl, "twice", "j_inner", default_tag="l.0")
knl = ls.pipeline(knl, "twice_fetch", "j_outer")
"#;
    assert!(plan(script, Target::Cuda, true).code.text.contains("start_copy("));
    let chained = format!("{script}knl = ls.chain_launches(knl, {{'a': 'a', 'b': 'b'}})");
    let code = plan(&chained, Target::Cuda, true).code.text;
    assert!(code.contains("] = receive_i32(twice") && !code.contains("start_copy("), "{code}");
}

#[test]
fn threads_wait_for_each_others_values() {
    if has(Backend::Opencl) {
        loopscope("parity - --backend opencl --device 0 --param n=301", CHAIN).with_status(0).says("match");
    }
}

#[test]
fn the_groups_of_a_gpu_wait_for_each_others_values() {
    let Some(name) = gpu::gpu("a chain of launches on a GPU") else { return };
    for script in [CHAIN.to_owned(), CHAIN.replace("\"b\": \"b\"", "\"b\": \"b + 100\"")] {
        for cell in gpu::cells(&name, &script, "--param n=9001") {
            assert_eq!(cell["status"], "match", "{cell}");
        }
    }
}
