//! Matrix units: what becomes an instruction, what is refused, and that each instruction does what its loops do.

use std::fs::read_to_string;

use loopscope::backend::{Backend, cuda};
use loopscope_core::check::Verdict;
use loopscope_core::{Diagnostic, Document, Target};

use crate::gpu::gpu;
use crate::{has, loopscope, repository, skip};

const LIBRARY: &str = concat!(
    include_str!("../../../tests/units/product.py"),
    include_str!("../../../tests/units/chain.py"),
    include_str!("../../../tests/units/square.py")
);

/// Calls of the library, each with a text that its code must have. Together they have each form of each instruction.
const KERNELS: [(&str, &str); 17] = [
    ("product('mma', 32, 24, warps=(1, 3))", "ldmatrix_trans(&b_fetch"),
    ("product('mma', a='k, i', b='j, k', dtype='bfloat16', warps=(2, 2), width=32)", "mma_bf16("),
    ("product('mma', depth=32, width=64, buffers=2)", "kept_"),
    ("product('mma', slabs=(0, 1), assumptions='n >= 1')", "for (int k_unit"),
    ("product('wgmma')", "wgmma_16_nt_f16("),
    ("product('wgmma', columns=24, a='k, i', b='j, k', dtype='bfloat16')", "wgmma_24_tn_bf16("),
    ("product('wgmma', columns=32, width=32, warps=(4, 2))", "wgmma_32_nt_f16("),
    ("product('wgmma', a='k, i', b='j, k', width=32, warps=(8, 1))", "wgmma_16_tn_f16("),
    ("product('wgmma', columns=64, depth=32, width=64)", "wgmma_64_nt_f16("),
    ("product('wgmma', columns=8, depth=64, a='k, i', b='j, k', width=128)", "wgmma_8_tn_f16("),
    ("product('wgmma', rows=32)", "wgmma_16_rt_f16("),
    ("product('wgmma', buffers=3, ahead=1)", "wait_group.sync.aligned 1"),
    ("product('wgmma', buffers=3, ahead=2)", "wait_group.sync.aligned 0;\" ::: \"memory\");\n    pin("),
    ("square()", "ldmatrix_trans(&tile["),
    ("chain('mma')", "pack(p["),
    ("chain('wgmma')", "pack(p["),
    ("chain('mma', turn=2)", "ldmatrix(&p["),
];

fn script(call: &str) -> String {
    format!("{LIBRARY}knl = {call}\n")
}

fn code(script: &str) -> Result<String, Diagnostic> {
    let document = Document::new(script);
    if let Some(error) = document.diagnostics().iter().find(|it| it.is_error()) {
        return Err(error.clone());
    }
    Ok(document.generate(document.last_step().unwrap(), Target::Cuda)?.text.clone())
}

#[test]
fn each_form_of_each_instruction_compiles() {
    let nvrtc = cuda::compile("", (9, 0), &mut Vec::new()).inspect_err(|why| skip(&why.message));
    for (call, wanted) in KERNELS {
        let (text, mut warnings) =
            (code(&script(call)).unwrap_or_else(|it| panic!("{call}: {it:?}")), Vec::new());
        assert!(text.contains(wanted), "{call}: {text}");
        if nvrtc.is_ok() {
            cuda::compile(&text, (9, 0), &mut warnings).unwrap();
            assert!(warnings.is_empty(), "{call}: {warnings:?}");
        }
    }
}

#[test]
fn the_fast_scripts_are_proved_and_copy_asynchronously() {
    for (name, wanted) in
        [("matmul_mma", "kept_"), ("matmul_wgmma", "aligned 1;"), ("attention", "pack(weights")]
    {
        let document = Document::new(
            &read_to_string(repository().join(format!("examples/fast/cuda/{name}.py"))).unwrap(),
        );
        let report = document.check();
        assert!(report.steps[1..].iter().all(|it| it.verdict == Verdict::Preserves), "{name}: {report:#?}");
        let code = document.generate(document.last_step().unwrap(), Target::Cuda).unwrap();
        assert!(code.notes.is_empty() && code.text.contains(wanted), "{name}: {:?}", code.notes);
    }
}

#[test]
fn each_instruction_gives_what_its_loops_do() {
    let Some(gpu) = gpu("matrix units") else { return };
    for (call, _) in KERNELS {
        let sizes = match call {
            _ if !call.starts_with("product") => "",
            _ if call.contains("slabs") => "--param m=70 --param n=77",
            _ => "--param m=70 --param n=192",
        };
        let arguments = format!("parity - --json --backend cuda --device '{gpu}' {sizes}");
        let cell = &loopscope(&arguments, &script(call)).json()["cells"][0];
        let is_lacking = cell["message"].as_str().is_some_and(|it| it.contains("needs compute capability"));
        assert!(cell["status"] == "match" || is_lacking, "{call}: {cell}");
    }
}

#[test]
fn other_targets_run_the_loops() {
    for backend in [Backend::Wasm, Backend::Wgpu].into_iter().filter(|it| has(*it)) {
        let arguments = format!("parity - --backend {backend} --device 0 --param m=19 --param n=21");
        let call = "product('mma', warps=(1, 1), assumptions='n >= 1')";
        loopscope(&arguments, &script(call)).with_status(0).says("match");
    }
}

#[test]
fn a_refusal_names_its_condition() {
    let refusals = [
        ("product('mma', rows=8)", "a multiple of 16"),
        ("product('mma', assumptions='n >= 1')", "it must always have 16 iterations"),
        ("product('mma', dtype='float32')", "`float16` or `bfloat16`"),
        ("product('mma', term='2*')", "each factor must be an element"),
        ("product('mma', term='1 + ')", "must add one product"),
        ("product('mma', fetched='a')", "`b` must be in local memory"),
        ("product('mma', width=8)", "runs of 8 neighbours"),
        ("product('mma', a='i + j, k', fetched='')", "the same along `l.0`"),
        ("lp.tag_inames(product('mma'), 'j_block:ilp.seq')", "in loops that are unrolled"),
        ("lp.tag_inames(product('mma'), 'i_lane:l.0, j_lane:l.1')", "but it is 8 x 8 x 4"),
        ("square(rounds='w + 1')", "must reach it together"),
        ("square(condition='a[i, 0] > 0')", "its tile must be full"),
        ("product('wgmma', warps=(2, 1))", "in fours"),
        ("product('wgmma', warps=(2, 2))", "the same columns"),
        ("ls.swizzle(product('wgmma', width=32), 'b_fetch', 64)", "evenly spaced blocks"),
    ];
    for (call, condition) in refusals {
        let refusal = code(&script(call)).err().map(|it| it.message.clone());
        assert!(refusal.as_ref().is_some_and(|it| it.contains(condition)), "{call}: {refusal:?}");
    }
}

#[test]
fn a_gpu_without_the_unit_is_told_so() {
    if cuda::compile("", (7, 5), &mut Vec::new()).inspect_err(|why| skip(&why.message)).is_err() {
        return;
    }
    for (unit, capability) in [("mma", (7, 5)), ("wgmma", (8, 9)), ("wgmma", (10, 0))] {
        let text = code(&script(&format!("product('{unit}')"))).unwrap();
        let refusal = cuda::compile(&text, capability, &mut Vec::new()).unwrap_err();
        assert!(refusal.message.contains("needs compute capability"), "{refusal:?}");
    }
}

#[test]
fn a_unit_keeps_the_result_only_up_to_rounding() {
    let verdicts = |update: &str, steps: &str| {
        let script = format!(
            "knl = lp.make_kernel('{{[i, j, k]: 0 <= i, j, k < 16}}', 'c[i, j] = {update} + a[i, k]*b[k, j]')\n\
             knl = ls.use_matrix_unit(knl, 'i', 'j', 'k')\n{steps}"
        );
        Vec::from_iter(Document::new(&script).check().steps[1..].iter().map(|it| (it.verdict, it.rounding)))
    };
    let retagged = "knl = lp.tag_inames(knl, 'j_pair:ilp')\nknl = lp.tag_inames(knl, 'k_unit:unr')";
    assert_eq!(verdicts("c[i, j]", retagged), [true, false, true].map(|it| (Verdict::Preserves, it)));
    assert_eq!(verdicts("c[i, 15 - j]", ""), [(Verdict::Changes, false)]);
}

#[test]
fn the_optimiser_uses_the_unit_where_it_may() {
    let optimized = |domain: &str, statement: &str, flags: &str| {
        let source = format!(
            "knl = lp.make_kernel('{{[i, j, k]: {domain}}}', '{statement}')\n\
             knl = lp.add_dtypes(knl, {{'a, b': np.float16, 'c': np.float32}})\n"
        );
        loopscope(&format!("optimize - --for gpu --param n=200 {flags}"), &source).with_status(0).out
    };
    let (cube, plain) = ("0 <= i, j, k < n", "c[i, j] = sum(k, a[i, k]*b[k, j])");
    for statement in [plain, "c[i, j] = c[i, j] + a[k, i]*b[j, k]"] {
        let script = optimized(cube, statement, "--reassociate");
        assert!(code(&script).unwrap().contains("mma_f16("), "{script}");
    }
    assert!(optimized(cube, plain, "").contains("needs `--reassociate`"));
    assert!(!optimized("0 <= i, j < n and 0 <= k <= i", plain, "--reassociate").contains("use_matrix_unit"));
}
