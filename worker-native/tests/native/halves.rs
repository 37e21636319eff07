//! 16-bit floats: their conversions on every back end, the code for them, and the files and programs that hold them.

use gpu::Gpu;
use loopscope::backend::{Backend, Runner, cuda};
use loopscope_core::device::{Plan, npy};
use loopscope_core::host::{Array, Arrays, Outcome, Request, Run, Scalar};
use loopscope_core::{Document, Target};
use pollster::block_on;

use crate::{announce, bits, has, loopscope, repository, results, skip};

const HALVES: [Scalar; 2] = [Scalar::F16, Scalar::BF16];

/// A run that converts numbers from one type to another, eight to a work-item, and the output that it must give.
fn conversion(from: Scalar, to: Scalar, mut numbers: Vec<f64>) -> (Run, Array) {
    numbers.resize(numbers.len().next_multiple_of(512), 0.0);
    let script = format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < {}}}', 'y[i] = x[i]')\n\
         knl = lp.add_dtypes(knl, {{'x': '{}', 'y': '{}'}})\n\
         knl = lp.split_iname(knl, 'i', 8, inner_tag='vec')\n\
         knl = lp.split_iname(knl, 'i_outer', 64, outer_tag='g.0', inner_tag='l.0')",
        numbers.len(),
        from.name(),
        to.name()
    );
    let array = |scalar: Scalar| {
        Array::from_scalars(scalar.into(), vec![numbers.len()], numbers.iter().map(|it| it.to_bits()))
    };
    let inputs = Arrays::from([("x".to_owned(), array(from))]);
    (Run::new(&Document::new(&script), None, &Request::default(), inputs).unwrap(), array(to))
}

/// Numbers of a 16-bit type with every exponent, and the ends of every range.
fn numbers_of(half: Scalar) -> impl Iterator<Item = (f64, f64)> {
    let decode = move |bits| half.precision().unwrap().decode(bits);
    let sampled = (0..0xffff).filter(|bits: &u64| bits.is_multiple_of(127) || (bits + 2) % 1024 < 4);
    sampled.map(move |bits| (decode(bits), decode(bits + 1)))
}

/// Each tie with its neighbours in a wider type. Past the greatest number, the gap stays the same.
fn ties(half: Scalar, wide: Scalar) -> Vec<f64> {
    let precision = wide.precision().unwrap();
    let around = |(low, high): (f64, f64)| {
        let high = if high.is_infinite() { low.signum() * low.abs().log2().ceil().exp2() } else { high };
        let tie = precision.encode((low + high) / 2.0);
        [tie.saturating_sub(1), tie, tie.saturating_add(1)].map(|bits| precision.decode(bits))
    };
    let special = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0, wide.round(1e300), wide.round(1e-300)];
    numbers_of(half).flat_map(around).chain(special).collect()
}

/// A shader has no float64, and promises nothing of NaN, the infinities and subnormal numbers of float32.
fn conversions(is_for_shader: bool) -> Vec<(Run, Array)> {
    let mut runs = Vec::new();
    for half in HALVES {
        let mut add = |from, to, mut numbers: Vec<f64>| {
            numbers.retain(|&it| !is_for_shader || (it as f32).is_normal() && half.round(it).is_finite());
            runs.push(conversion(from, to, numbers));
        };
        add(half, Scalar::F32, numbers_of(half).map(|(number, _)| number).collect());
        add(Scalar::F32, half, ties(half, Scalar::F32));
        if !is_for_shader {
            add(Scalar::F64, half, ties(half, Scalar::F64));
        }
    }
    runs
}

fn assert_converts(device: &str, runs: Vec<(Run, Array)>, execute: impl Fn(&Run) -> Arrays) {
    for (run, want) in runs {
        let (given, got) = (&run.inputs()["x"], &execute(&run)["y"]);
        let wrong =
            bits(got).into_iter().zip(bits(&want)).zip(bits(given)).find(|((got, want), _)| got != want);
        let wrong = wrong.map(|((got, want), given)| [given, got, want].map(f64::from_bits));
        assert_eq!(wrong, None, "{} to {} on {device}: given, got and wanted", given.dtype, want.dtype);
    }
}

fn converts_on(backend: Backend) {
    let runner = Runner::open(backend, None, false).unwrap();
    let execute = |run: &Run| runner.execute(run).unwrap().outputs;
    assert_converts(&runner.name(), conversions(backend == Backend::Wgpu), execute);
}

#[test]
fn every_back_end_rounds_to_the_nearest_even() {
    let backends = [Backend::C, Backend::Wasm, Backend::Opencl, Backend::Wgpu];
    backends.into_iter().filter(|it| has(*it)).for_each(converts_on);
    match Backend::Cuda.devices() {
        Ok(_) => converts_on(Backend::Cuda),
        Err(why) => announce(&format!("skipped: 16-bit floats on cuda, since {}", why.message)),
    }
}

#[test]
fn a_shader_needs_no_f16() {
    if !has(Backend::Wgpu) {
        return;
    }
    let gpu = block_on(Gpu::request()).unwrap();
    assert_converts("wgpu with no features", conversions(true), |run| {
        let [plain, best] =
            [Default::default(), gpu.features()].map(|it| Plan::for_device(run, Target::Wgsl, it).unwrap());
        let has_f16 = plain.buffers.iter().any(|buffer| buffer.dtype == Scalar::F16.into());
        let enabled = [&plain, &best].map(|plan| plan.code.text.contains("enable f16;"));
        assert_eq!(enabled, [false, has_f16 && gpu.features().f16]);
        let loaded = block_on(gpu.load(&plain)).unwrap();
        block_on(loaded.run(1)).unwrap();
        plain.unpack(&block_on(loaded.read()).unwrap()).unwrap()
    });
}

#[test]
fn cuda_moves_sixteen_bytes_at_once() {
    let script = std::fs::read_to_string(repository().join("tests/targets/halves_in_lanes.py")).unwrap();
    let document = Document::new(&script);
    let code = document.generate(document.last_step().unwrap(), Target::Cuda).unwrap().text;
    for words in
        ["const f16x8 *__restrict__ h,", "float4 *__restrict__ wide", "tile[lid0] = h[", "bf16x2_from_f32("]
    {
        assert!(code.contains(words), "no {words:?} in\n{code}");
    }
    if let Err(why) = cuda::compile("", (7, 5), &mut Vec::new()) {
        return skip(&format!("CUDA code, since {}", why.message));
    }
    // The older has no instruction for bfloat16 or for a pair.
    for capability in [(7, 5), (9, 0)] {
        let mut warnings = Vec::new();
        cuda::compile(&code, capability, &mut warnings).unwrap();
        assert_eq!(warnings, [""; 0]);
    }
}

/// numpy wrote the file, with ml_dtypes for `b`.
#[test]
fn both_types_are_read_and_written_as_numpy_saves_them() {
    let file = std::fs::read(repository().join("tests/cases/language/half_arithmetic/in.npz")).unwrap();
    let arrays = npy::read("in.npz", &file).unwrap();
    assert_eq!(["h", "b"].map(|name| arrays[name].dtype.as_scalar().unwrap()), HALVES);
    let again = npy::write(&arrays).unwrap();
    for descr in [b"'descr': '<f2'", b"'descr': '<V2'"] {
        assert!([&file, &again].iter().all(|bytes| bytes.windows(descr.len()).any(|it| it == descr)));
    }
    assert_eq!(npy::read("again.npz", &again).unwrap(), arrays);
}

#[test]
fn a_saved_program_notices_a_rounding_towards_zero() {
    let script = "knl = lp.make_kernel('{[i]: 0 <= i < 50}', 'y[i] = scale*x[i]\\nz[i] = x[i]/3')\n\
                  knl = lp.add_dtypes(knl, {'x, y, scale': np.float16, 'z': 'bfloat16'})";
    let text = loopscope("gen - --target c --standalone", script).with_status(0).out;
    results::built(&text).with_status(0).says("0 numbers are wrong");
    results::built(&text.replace("+ 0xfffu", "")).with_status(1).says("y[");
    results::built(&text.replace("+ 0x7fffu", "")).with_status(1).says("z[");
}

#[test]
fn one_unit_in_the_last_place_is_a_mismatch_unless_updates_may_change_order() {
    for (statement, outcome) in
        [("y[0] = sum(i, x[i])", Outcome::Mismatch), ("y[0] = y[0] + x[i]", Outcome::Match)]
    {
        let script = format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < 9}}', '{statement}')\nknl = lp.add_dtypes(knl, {{'x, y': np.float16}})"
        );
        let run = Run::new(&Document::new(&script), None, &Request::default(), Arrays::new()).unwrap();
        let (reference, mut outputs) = (run.reference(Some(Target::Cuda)).unwrap(), run.interpret().unwrap());
        assert!(reference.compare(&outputs).summary.ends_with("exactly."), "{statement}");
        outputs.get_mut("y").unwrap().bytes[0] ^= 1;
        let comparison = reference.compare(&outputs);
        assert_eq!(
            (comparison.outcome, comparison.outputs[0].worst.as_ref().unwrap().ulps),
            (outcome, Some(1.0))
        );
    }
}

#[test]
fn a_count_has_two_bytes_for_each_number_and_arithmetic_in_float32() {
    let script = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[0], w[0] = argmax(i, x[i]*x[i], i)')\n\
                  knl = lp.add_dtypes(knl, {'x': np.float16})";
    let counted = loopscope("count -", script).with_status(0).says("float32 mul").says("2*n");
    assert!(!counted.out.contains("float16"), "{}", counted.out);
}

#[test]
fn a_gpu_refuses_an_atomic_update_and_export_either_type() {
    let script = |dtype: &str| {
        format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < 8}}', 'y[0] = y[0] + x[i] {{atomic}}',\n\
             [lp.GlobalArg('y', '{dtype}', shape=1, for_atomic=True), ...])\nknl = lp.tag_inames(knl, 'i:l.0')"
        )
    };
    for target in ["opencl", "cuda", "wgsl"] {
        loopscope(&format!("gen - --target {target}"), &script("float16"))
            .says("cannot update the float16 in `y`");
    }
    for half in HALVES {
        assert_ne!(loopscope("export -", &script(half.name())).says("a 16-bit float").status, 0);
    }
}
