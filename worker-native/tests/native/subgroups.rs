//! Shuffles: which exchanges become them, and that each gives what local memory does. lavapipe has subgroups of 8, so
//! narrow exchanges use its instructions and wide ones the way through memory.

use loopscope::backend::{Backend, cuda};
use loopscope_core::check::Verdict;
use loopscope_core::{Document, Target};

use crate::{gpu, has, loopscope, skip, targets};

/// Rows in registers, tuples, a narrow type and a scan, each over 4 neighbours in a group of 64.
const NEIGHBOURS: &str = r#"knl = lp.make_kernel(
    ["{[i]: 0 <= i < n}", "{[j, k, m]: 0 <= j, k, m < 11}", "{[t, u]: 0 <= u <= t < 4}"], """
    top[i], at[i] = argmax(j, a[i, j], j)
    <> whole = sum(k, a[i, k])
    share[i, m] = a[i, m]*whole
    rising[i, t] = max(u, a[i, u] > 0.5) {id=rise}
    """, [lp.GlobalArg("a", np.float32, shape="n, 11"), ...])
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0")
knl = lp.split_iname(knl, "i_inner", 16, outer_tag="ilp", inner_tag="l.1")
for iname in "jkm":
    knl = lp.split_iname(knl, iname, 4, inner_tag="l.0")
knl = lp.tag_inames(knl, "t:l.0")
knl = lp.realize_reduction(knl, "rise", force_scan=True)
knl = ls.use_subgroups(knl)
"#;

/// A tree for each subgroup, and one in local memory over their results.
const TWO_LEVELS: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "total = sum(i, x[i])",
    [lp.GlobalArg("x", np.int32, shape="n"), ...])
knl = lp.split_iname(knl, "i", 64)
knl = lp.split_iname(knl, "i_inner", 32, outer_tag="l.1", inner_tag="l.0")
knl = lp.split_reduction_outward(knl, "i_inner_outer")
knl = ls.use_subgroups(knl)
"#;

/// Each work-item reads `v` at an index, in a group of `items`.
fn exchange(items: u32, index: &str) -> String {
    format!(
        r#"knl = lp.make_kernel(["{{[g]: 0 <= g < n}}", "{{[t, s]: 0 <= t, s < {items}}}"], """
    v[t] = x[g, t]
    y[g, s] = v[{index}]
    """, [lp.GlobalArg("x, y", np.float32, shape="n, {items}"),
          lp.TemporaryVariable("v", np.float32, shape=({items},), address_space=lp.AddressSpace.LOCAL), ...])
knl = lp.tag_inames(knl, "g:g.0, t:l.0, s:l.0")
knl = ls.use_subgroups(knl, "v")
"#
    )
}

fn shuffled() -> Vec<String> {
    let by_hand = [(32, "(s + 3) % 32"), (64, "8*(s // 8) + 7 - s % 8")];
    let by_hand = by_hand.into_iter().map(|(items, index)| exchange(items, index));
    [NEIGHBOURS, TWO_LEVELS].map(str::to_owned).into_iter().chain(by_hand).collect()
}

/// The CUDA code of a script whose last step is proved, with its warnings and notes.
fn generated(script: &str) -> (String, String) {
    let document = Document::new(script);
    let report = document.check();
    assert!(report.steps.last().is_some_and(|it| it.verdict == Verdict::Preserves), "{report:?}\n{script}");
    let code = document.generate(document.last_step().unwrap(), Target::Cuda).unwrap();
    (code.text, code.notes.iter().map(|note| note.message.as_str()).collect())
}

#[test]
fn exchanges_within_subgroups_need_no_local_memory() {
    let has_nvrtc = cuda::compile("", (7, 5), &mut Vec::new()).inspect_err(|why| skip(&why.message)).is_ok();
    for script in shuffled() {
        let ((code, notes), mut warnings) = (generated(&script), Vec::new());
        let counts = ["__shared__", "__sync"].map(|word| code.matches(word).count());
        assert_eq!(counts, if script == TWO_LEVELS { [1, 1] } else { [0, 0] }, "{notes}\n{code}");
        assert!(code.contains("__shfl_sync") && notes.is_empty(), "{notes}\n{code}");
        if has_nvrtc && script == NEIGHBOURS {
            cuda::compile(&code, (7, 5), &mut warnings).unwrap();
            assert_eq!(warnings, [""; 0]);
        }
    }
}

#[test]
fn what_goes_one_work_item_too_far_stays_in_memory() {
    let crossing = "not among the same 32";
    for (script, reason, barrier) in [
        (exchange(33, "32 - s"), crossing, "__syncthreads"),
        (exchange(64, "(s + 1) % 64"), crossing, "__syncthreads"),
        (TWO_LEVELS.replace(" 32,", " 31,"), crossing, "__syncthreads"),
        (exchange(32, "(s + g) % 32"), "an index depends on", "__syncwarp"),
    ] {
        let (code, notes) = generated(&script);
        assert!(
            notes.contains(reason) && code.contains(barrier) && !code.contains("__shfl"),
            "{notes}\n{code}"
        );
    }
}

#[test]
fn shuffles_give_the_values_of_local_memory() {
    let devices = [("wgpu", has(Backend::Wgpu)), ("opencl --device oclgrind", targets::has_oclgrind())];
    for script in shuffled() {
        for (device, _) in devices.iter().filter(|(_, is_present)| *is_present) {
            let report =
                loopscope(&format!("parity - --json --param n=37 --backend {device}"), &script).json();
            assert_eq!(report["cells"][0]["status"], "match", "{report}\n{script}");
        }
    }
}

#[test]
fn shuffles_on_a_gpu_give_the_values_of_local_memory() {
    let Some(name) = gpu::gpu("shuffles on a GPU") else { return };
    for script in shuffled() {
        for cell in gpu::cells(&name, &script, "--param n=1001") {
            assert_eq!(cell["status"], "match", "{cell}\n{script}");
        }
    }
}
