//! Generated code, held to the rules of each platform.

use std::fs;

use loopscope::backend::{Backend, Runner, cuda};
use loopscope_core::device::Plan;
use loopscope_core::host::{Arrays, Executor, Request, Run};
use loopscope_core::{Cause, Diagnostic, Document, Severity, Target, WasmModule};

use crate::targets::has_oclgrind;
use crate::{has, loopscope, repository, skip};

fn run(script: &str, params: &[(&str, f64)]) -> Run {
    let params = params.iter().map(|(name, value)| ((*name).to_owned(), *value)).collect();
    Run::new(&Document::new(script), None, &Request { params, seed: 0 }, Arrays::new()).unwrap()
}

/// Every back end here but the interpreter. CI has no GPU, so CUDA's absence is no skip.
fn devices() -> Vec<Runner> {
    let present =
        [Backend::C, Backend::Opencl, Backend::Wgpu, Backend::Wasm].into_iter().filter(|it| has(*it));
    let cuda = Backend::Cuda.devices().is_ok().then_some(Backend::Cuda);
    present.chain(cuda).map(|backend| Runner::open(backend, None, false).unwrap()).collect()
}

/// Asserts that each device gives just what the interpreter gives, outputs or error, and returns that.
fn agreed(devices: &[Runner], run: &Run) -> Result<Arrays, Diagnostic> {
    let expected = run.interpret();
    for device in devices {
        match device.execute(run) {
            Err(error) if error.message.contains("a type that WebGPU lacks") => {}
            executed => {
                let (outputs, warnings) = match executed {
                    Ok(execution) => (Ok(execution.outputs), execution.warnings),
                    Err(error) => (Err(error), Vec::new()),
                };
                assert!(
                    outputs == expected,
                    "{}: {:?}, not {:?}",
                    device.name(),
                    outputs.err(),
                    expected.err()
                );
                assert_eq!(warnings, [""; 0]);
            }
        }
    }
    expected
}

/// `p[i]` is `i`, though no proof knows that. The statement is on line 4.
fn gather(statement: &str, steps: &str) -> String {
    format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < 40}}', '''\nfor i\np[i] = i {{id=count}}\n{statement} {{dep=count}}\nend''',\n\
         [lp.GlobalArg('a', np.int32, shape=8), lp.GlobalArg('b', np.int32, shape=(4, 6)),\n\
         lp.GlobalArg('p, out', np.int32, shape=40), lp.ValueArg('m', np.int32)])\n{steps}"
    )
}

const PARALLEL: &str = "knl = lp.split_iname(knl, 'i', 4, outer_tag='g.0', inner_tag='l.0')";
const VECTORS: &str = "knl = lp.split_iname(knl, 'i', 4, inner_tag='vec')";

#[test]
fn the_first_bad_index_is_the_same_error_on_every_back_end() {
    let devices = devices();
    for (statement, steps, words) in [
        ("out[i] = a[p[i]]", "", "(i=8), a[8] is out of bounds, as `a` has shape (8)"),
        ("out[i] = a[5 - p[i]]", PARALLEL, "(i_outer=1, i_inner=2), a[-1] is out"),
        ("out[i] = a[p[i]]", VECTORS, "a[8] is out"),
        ("out[i] = b[0, p[i]]", "", "b[0, 6] is out of bounds, as `b` has shape (4, 6)"),
        ("out[2*p[i]] = 1", PARALLEL, "out[40] is out"),
        ("out[i] = 1 if i > 20 and a[p[p[i]]] > 0 else 0", "", "a[21] is out"),
        ("out[i] = a[p[i]*65536*65536]", "", "(i=1), an index of `a` overflows"),
        ("out[i] = a[(i*m) % 7]", PARALLEL, "(i_outer=0, i_inner=2), an index of `a` overflows"),
        (
            "out[i] = a[(t*m) % 7] {dep=copy}\n<> t = i {id=copy, inames=i}\n... nop",
            "",
            "(i=2), an index of `a` overflows",
        ),
        ("out[i] = a[int64(p[i])*4294967296]", "", "(i=1), an index of `a` overflows"),
    ] {
        let script = gather(statement, steps);
        let error = agreed(&devices, &run(&script, &[("m", 2e9)])).expect_err(statement);
        assert!(error.message.contains(words) && error.span.line(&script) == 4, "{statement}: {error:?}");
    }
}

#[test]
fn an_access_that_is_not_evaluated_is_no_fault_and_a_hash_may_wrap() {
    let devices = devices();
    for statement in [
        "out[i] = (a[p[i]] if p[i] < 8 else 0) + (1 if p[i] > 7 or a[p[i]] > 0 else a[7 - p[i]])",
        "out[i] = a[(p[i]*1103515245 + 12345) % 7]",
        &format!("out[i] = {}i{}", "p[(".repeat(14), "*4 + 1)//4]".repeat(14)),
        "out[i] = a[(p[i]*m) & 7] + a[(i*m) % 8] + a[p[i]*m if i == 0 else 1]",
    ] {
        agreed(&devices, &run(&gather(statement, PARALLEL), &[("m", 2e9 + 1.0)])).unwrap();
    }
}

#[test]
fn a_fault_in_an_earlier_launch_comes_first() {
    let script = "knl = lp.make_kernel('{[t, i]: 0 <= t < 3 and 0 <= i < 8}', '''
        for t
            p[i] = i + 4*t {id=count}
            out[i] = a[p[i]] {id=fetch, dep=count}
            ... gbarrier {dep=fetch}
        end''', [lp.GlobalArg('a, p, out', np.int32, shape=8)])\nknl = lp.tag_inames(knl, 'i:g.0')";
    let error = agreed(&devices(), &run(script, &[])).unwrap_err();
    assert!(error.message.contains("t=1") && error.message.contains("a[8]"), "{error:?}");
}

#[test]
fn the_report_of_a_fault_has_no_race_and_compiles_as_cuda() {
    let script = gather("out[i] = a[3*p[i]]", PARALLEL);
    if has_oclgrind() {
        loopscope("run - --backend opencl --device oclgrind", &script)
            .with_status(1)
            .says("a[9] is out of bounds");
    }
    if let Err(why) = cuda::compile("", (7, 5), &mut Vec::new()) {
        return skip(&format!("CUDA code, since {}", why.message));
    }
    let mut warnings = Vec::new();
    cuda::compile(&Plan::new(&run(&script, &[]), Target::Cuda).unwrap().code.text, (7, 5), &mut warnings)
        .unwrap();
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn wasm_vectorises_an_ilp_loop_only_if_its_iterations_are_independent() {
    for (source, is_vector) in [("x[i + 1]", true), ("x[i]", false)] {
        let script = format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < 8}}', 'x[i + 1] = {source} + y[i]', [lp.GlobalArg('x, y', np.int32, shape=9)])\n\
             knl = lp.tag_inames(knl, 'i:ilp.seq')"
        );
        let run = run(&script, &[]);
        let plan = Plan::new(&run, Target::Wasm).unwrap();
        let i32x4_add = [0xfd, 0xae, 0x01];
        assert_eq!(
            WasmModule::new(&plan).unwrap().bytes.windows(3).any(|bytes| bytes == i32x4_add),
            is_vector
        );
        agreed(&[Runner::open(Backend::Wasm, None, false).unwrap()], &run).unwrap();
    }
}

#[test]
fn a_run_with_a_bad_index_saves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.npz");
    let command = format!("run - --backend c --outputs '{}'", path.display());
    loopscope(&command, &gather("out[i] = a[p[i]]", "")).with_status(1).says("a[8] is out of bounds");
    assert!(!path.exists());
}

#[test]
fn proved_accesses_pay_nothing() {
    for script in [gather("out[i] = a[i % 8] + a[p[i] & 7]", PARALLEL), awkward("snapshot")] {
        let run = run(&script, &[]);
        for target in [Target::C, Target::OpenCl, Target::Cuda, Target::Wgsl] {
            let shown = run.document().generate(run.step(), target).unwrap().text;
            let plan = Plan::new(&run, target).unwrap();
            assert_eq!(plan.written().count(), run.output_names().len());
            assert!(plan.code.text.len() <= shown.len(), "{}", plan.code.text);
        }
    }
}

#[test]
fn bounds_that_overflow_are_refused() {
    let script = "knl = lp.make_kernel('{[i]: m <= i < m + 4}', 'out[i - m] = 1', [lp.GlobalArg('out', np.int32, shape=4), ...])";
    let devices = devices();
    agreed(&devices, &run(script, &[("m", 2147483643.0)])).unwrap();
    for device in &devices {
        let error = device.execute(&run(script, &[("m", 2147483646.0)])).err().unwrap();
        assert!(error.message.contains("overflows an int32"), "{error:?}");
    }
}

#[test]
fn data_that_overflow_a_bound_or_a_guard_are_an_error_and_reach_no_memory() {
    let devices = devices();
    for (domain, start, index, steps) in [
        ("0 <= j < s and 2*s <= n", 1 << 30, "2*j", ""),
        ("0 <= j < 1000000000 and j < n - 2*s and s >= 0", 1_500_000_000, "j", ""),
        (
            "0 <= j < n - 2*s and s >= 0",
            1_500_000_000,
            "j",
            "knl = lp.split_iname(knl, 'j', 4, inner_tag='unr', slabs=(1, 1))",
        ),
    ] {
        let script = |start: i32| {
            format!(
                "knl = lp.make_kernel('{{[j]: {domain}}}', ['<> s = {start} + k[0] % 2', 'y[{index}] = 1'],\n\
                 [lp.GlobalArg('y', np.int32, shape='n'), lp.GlobalArg('k', np.int32, shape=1), ...])\n{steps}"
            )
        };
        agreed(&devices, &run(&script(3), &[("n", 20.0)])).unwrap();
        for device in &devices {
            let error = device.execute(&run(&script(start), &[("n", 20.0)])).err().unwrap();
            assert!(error.message.contains("overflows an int32"), "{domain}: {error:?}");
        }
    }
}

/// `x` and `m` are the greatest value of the type, and `-k - 1` is the least.
fn overflowing(dtype: &str) -> String {
    let greatest = if dtype == "int64" { "9223372036854775807" } else { "2147483647" };
    let values = [
        "1 if m + 1 > m else 0",
        "1 if x[i] + 1 > x[i] else 0",
        "(m + i) // 2 + (m + i) % 3",
        "1 if -(-m - 1) > 0 else 0",
        "(2*m) // 2",
        "1 if m**2 >= m else 0",
        "1 if abs(-m - 1) < 0 else 0",
        "(m << 1) >> 1",
        "x[i]*x[i] - m*i",
        "1 if i*1000000000 >= 0 else 0",
    ];
    let statements: String =
        values.iter().enumerate().map(|(at, it)| format!("out[{at}, i] = {it} {{dep=fill}}\n")).collect();
    format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < 4}}', '''\nx[i] = {greatest} - i {{id=fill}}\n{statements}''',\n\
         [lp.GlobalArg('x, out', np.{dtype}, shape=lp.auto), lp.ValueArg('m', np.{dtype})], assumptions='m >= 0')\n"
    )
}

#[test]
fn signed_overflow_wraps_and_is_never_left_to_the_compiler() {
    let mut devices = devices();
    // With this flag, an overflow that C leaves undefined ends the process.
    let trapping = "run - --backend c --device 'cc -O0 -ftrapv' --param m=2147483647";
    for script in [overflowing("int32"), overflowing("int64")] {
        loopscope(trapping, &script).with_status(0);
    }
    for steps in ["", "knl = lp.tag_inames(knl, 'i:unr')", "knl = lp.tag_inames(knl, 'i:vec')"] {
        agreed(&devices, &run(&(overflowing("int32") + steps), &[("m", 2147483647.0)])).unwrap();
    }
    devices.retain(|device| device.target() != Some(Target::Wgsl));
    agreed(&devices, &run(&overflowing("int64"), &[("m", 2f64.powi(62))])).unwrap();
}

#[test]
fn arithmetic_that_cannot_overflow_stays_plain() {
    let script = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < n}', 'b[i, j] = a[p[i] + 1, j] if (i + j) % 2 == 0 else i + 1',\n\
                  [lp.GlobalArg('a, b', np.float32, shape='n, n'), ...])";
    let code = Document::new(script).generate(0, Target::C).unwrap().text;
    assert!(!code.contains("unsigned") && code.contains("(i + j) % 2 == 0"), "{code}");
}

#[test]
fn a_priority_takes_effect_or_its_line_says_why_not() {
    let nest = "knl = lp.make_kernel('{[i, j]: 0 <= i < 4 and 0 <= j < n}', 'b[j, i] = 2*a[j, i]')";
    let apart = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < 4}', ['a[i] = 1', 'b[j] = 2'])";
    let priority = "knl = lp.prioritize_loops(knl, 'i, j')";
    let tag = |tags: &str| format!("knl = lp.tag_inames(knl, '{tags}')");
    for (lines, expected) in [
        ([nest, &tag("i:vec"), priority], Some((Severity::Error, 3))),
        ([nest, priority, &tag("i:vec")], Some((Severity::Warning, 2))),
        ([nest, &tag("j:g.0"), priority], Some((Severity::Warning, 3))),
        ([nest, &tag("i:l.0, j:g.0"), priority], Some((Severity::Warning, 3))),
        ([apart, "", priority], Some((Severity::Warning, 3))),
        ([nest, &tag("i:ilp"), priority], None),
        ([nest, &tag("i:g.0"), priority], None),
    ] {
        let script = lines.join("\n");
        let found = Document::new(&script).check().diagnostics;
        let gravest = found.iter().filter(|it| it.severity > Severity::Note).max_by_key(|it| it.severity);
        assert_eq!(gravest.map(|it| (it.severity, it.span.line(&script))), expected, "{script}\n{found:?}");
    }
}

fn awkward(name: &str) -> String {
    fs::read_to_string(repository().join(format!("tests/targets/{name}.py"))).unwrap()
}

fn wgsl(script: &str) -> loopscope_core::Code {
    let document = Document::new(script);
    document.generate(document.last_step().unwrap(), Target::Wgsl).unwrap()
}

#[test]
fn wgsl_hands_round_only_the_bounds_that_it_cannot_see_to_be_uniform() {
    let written = awkward("barrier_bound_in_written_array");
    assert!(wgsl(&written).text.contains("workgroupUniformLoad"));
    assert!(!wgsl(&written.replace("pending[n + g] =", "done[g] =")).text.contains("workgroupUniformLoad"));
}

#[test]
fn a_bound_in_local_memory_is_read_between_barriers() {
    for name in ["bound_in_local_memory", "bound_rewritten"].into_iter().filter(|_| has_oclgrind()) {
        loopscope("run - --backend opencl --device oclgrind --param n=2", &awkward(name)).with_status(0);
    }
}

#[test]
fn wgsl_keeps_to_the_promised_limits_or_says_which_it_passes() {
    let table = wgsl(&awkward("long_table")).text;
    assert!(table.contains("array<f32, 1024>(") && !table.contains("3000>"));

    let arrays = awkward("slow_on_lavapipe/large_private_arrays");
    let code = wgsl(&arrays);
    assert_eq!(["  var q: array", "var<private> p: array"].map(|it| code.text.contains(it)), [true; 2]);
    assert!(code.notes.iter().all(|note| note.severity == Severity::Note));
    let code = wgsl(&arrays.replace("np.float32", "np.complex64"));
    assert!(
        code.notes.iter().any(|note| note.message.contains("8192") && !note.span.is_none()),
        "{:?}",
        code.notes
    );
}

#[test]
fn a_run_that_lavapipe_cuts_short_is_refused() {
    let Ok(lavapipe) = Runner::open(Backend::Wgpu, Some("llvmpipe"), false) else { return skip("lavapipe") };
    let kernel = |domains: &str, body: &str| {
        format!(
            "knl = lp.make_kernel({domains}, '''{body}''', [lp.GlobalArg('x', np.int32, shape=lp.auto), ...])"
        )
    };
    let two_loops = kernel("'{[i, j]: 0 <= i, j < n}'", "x[i] = 7\ny[j] = 9");
    let from_data = kernel("'{[k]: 0 <= k < length}'", "<> length = 2*n + x[0] % 2\ny[0] = sum(k, k % 3)");
    let in_helper = kernel("'{[i]: 0 <= i < n // 8}'", "y[i] = 3**(x[i] | 1073741824)");
    for script in [two_loops, from_data, in_helper] {
        let (short, long) = (run(&script, &[("n", 2000.0)]), run(&script, &[("n", 40000.0)]));
        assert!(lavapipe.execute(&short).unwrap().outputs == short.interpret().unwrap());
        match lavapipe.execute(&long) {
            // A later Mesa may have no such limit.
            Ok(execution) => assert!(execution.outputs == long.interpret().unwrap(), "{script}"),
            Err(error) => {
                assert!(error.cause == Cause::Target && error.message.contains("65535"), "{error:?}");
                assert_eq!(lavapipe.time(&long, 1).unwrap_err(), error);
            }
        }
    }
}

#[test]
fn private_arrays_that_would_overrun_the_stack_of_pocl_are_refused() {
    let script = "knl = lp.make_kernel('{[t, j, k]: 0 <= t < 256 and 0 <= j, k < 16384}', '''
        for t
            <> own[j] = a[j] * t  {id=fill}
            <> shared[t] = own[t]  {id=share, dep=fill}
            out[t] = shared[255 - t] + sum(k, own[k])  {dep=share}
        end''')\nknl = lp.tag_inames(knl, 't:l.0')\nknl = lp.set_temporary_address_space(knl, 'own', 'private')";
    if Runner::open(Backend::Opencl, Some("portable"), false).is_err() {
        return skip("PoCL");
    }
    loopscope("run - --backend opencl --device portable", script).with_status(3).says("`own`");
}
