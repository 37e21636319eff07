use base::Cause;
use ir::kernel::Kernel;
use ir::rewrite::inline::inline_all;

use super::making::{listed, made, says, shapes};

/// A script in which `statement` calls `f`, whose body is `body`.
fn calling(body: &str, statement: &str) -> String {
    format!(
        "f = lp.make_function('{{[j, k]: 0 <= j < 6 and 0 <= k < 6}}', {body}, name='f')
knl = lp.make_kernel('{{[i, p]: 0 <= i < n and 2 <= p < 8}}', '{statement} {{id=call}}',
    [lp.GlobalArg('x, y', shape='n, 12'), lp.GlobalArg('z', shape=(2, 3)), ...])
knl = lp.merge([f, knl])\n"
    )
}

fn inlined(script: &str) -> Kernel {
    let mut kernel = made(script);
    inline_all(&mut kernel).unwrap();
    kernel
}

#[test]
fn a_callee_sees_any_part_of_an_array() {
    for (statement, expected) in [
        ("x[i, :6] = f(y[i, 1::2])", "f_insn(i,f_j) x[i, f_j] = y[i, 2*f_j + 1] <>"),
        ("[p]: x[i, p] = f(y[i, :-7:-1])", "f_insn(i,f_j) x[i, f_j + 2] = y[i, 11 - f_j] <>"),
        ("x[i, 6:] = f(z)", "f_insn(i,f_j) x[i, f_j + 6] = z[f_j // 3, f_j % 3] <>"),
    ] {
        let kernel = inlined(&calling("'y[j] = x[j]'", statement));
        assert_eq!(listed(&kernel), [expected, "call(i) ... nop <f_insn>"]);
        assert!(kernel.iname(&"i_0".into()).is_none());
    }
}

#[test]
fn an_argument_that_the_callee_could_change_is_copied_first() {
    let kernel = inlined(&calling("'y[j] = y[j]/s + t'", "x[i, :6] = f(x[i, 0], i + 1, x[i, :6])"));
    assert_eq!(
        listed(&kernel)[..2],
        ["set_f_s(i) f_s = x[i, 0] <>", "f_insn(i,f_j) x[i, f_j] = x[i, f_j]/f_s + (i + 1) <set_f_s>"]
    );
}

#[test]
fn origins_do_not_depend_on_when_or_in_what_order_calls_are_inlined() {
    let script = "g = lp.make_function('{[k]: 0 <= k < 6}', 's = sum(k, v[k])', name='g')\n".to_owned()
        + &calling("'y[j] = g([k]: x[k])'", "x[i, :6] = f(y[i, :6])")
        + "knl = lp.merge([knl, g])\n";
    let origins = |kernel: Kernel| {
        let names = |it: &ir::kernel::Statement| {
            (it.origin.root, it.origin.point.iter().map(|(name, _)| *name).collect())
        };
        kernel.statements.iter().map(names).collect::<Vec<(_, Vec<_>)>>()
    };
    for first in ["f", "g"] {
        assert_eq!(
            origins(inlined(&format!("{script}knl = lp.inline_callable_kernel(knl, '{first}')"))),
            origins(inlined(&script))
        );
    }
}

#[test]
fn packing_copies_in_and_out() {
    let kernel = made(
        &(calling("'y[j] = x[j]'", "[p]: x[i, p] = f(y[i, :6])")
            + "knl = lp.pack_and_unpack_args_for_call(knl, 'f', ['x'])"),
    );
    let expected = [
        "call_pack(i,p_pack) x_pack[p_pack - 2] = x[i, p_pack] <>",
        "call(i) [p]: x_pack[p - 2] = f([i_0]: y[i, i_0]) <call_pack>",
        "call_unpack(i,p_unpack) x[i, p_unpack] = x_pack[p_unpack - 2] <call>",
    ];
    assert_eq!(listed(&kernel), expected);
}

#[test]
fn bad_calls_are_refused() {
    says(&calling("'y[j] = s*x[j]'", "x[i, :6] = f(y[i, :6])"), "takes `s`, `x`", "x[i, :6] =");
    says(
        &calling("'[j]: y[j] = f([k]: x[k])'", "x[i, :6] = f(y[i, :6])"),
        "round in a circle",
        "lp.make_function",
    );
    says(
        &(calling("'y[j] = x[j]'", "x[i, :5] = f(y[i, :6])") + "knl = lp.inline_callable_kernel(knl, 'f')"),
        "6 elements where this has 5",
        "x[i, :5]",
    );
    says(
        &(calling("'y[j] = x[j]'", "x[i, :6] = f(y[i, :6])") + "knl = lp.rename_callable(knl, 'g')"),
        "no callee `g`",
        "g'",
    );
    let mut unmerged = made(&calling("'y[j] = x[j]'", "x[i, :6] = other(y[i, :6])"));
    assert_eq!(inline_all(&mut unmerged).unwrap_err().cause, Cause::Incomplete);
}

const PARTS: &str = "a = lp.make_kernel('{[i]: 0 <= i < n}', ['<> t = x[i]', 'y[i] = t'])
b = lp.make_kernel('{[i]: 0 <= i < n}', ['<> t = y[i]', 'z[i] = s*t'])\nknl = lp.";

#[test]
fn fusion_shares_arguments_and_keeps_temporaries_apart() {
    let kernel = made(&format!("{PARTS}fuse_kernels([a, b], data_flow=[('y', 0, 1)])"));
    assert_eq!(listed(&kernel)[2..], ["insn_1(i) t_0 = y[i] <insn_0>", "insn_2(i) z[i] = s*t_0 <insn_1>"]);
    assert_eq!(
        shapes(&made(&format!("{PARTS}fuse_kernels([a, b], suffixes=['_a', '_b'])"))),
        "t_a n x[n] y[n] t_b s z[n]"
    );
    says(&format!("{PARTS}fuse_kernels([a, b], data_flow=[('y', 0, 2)])"), "from 0 to 1", "2)");
    says(&format!("{PARTS}fuse_kernels([a, lp.fix_parameters(b, n=3)])"), "its shape", "[a, lp");
}

#[test]
fn batching_adds_a_loop_and_an_axis() {
    let kernel = made(&format!("{PARTS}to_batched(b, 'count', 's, z')"));
    assert_eq!(shapes(&kernel), "count t n s[count] y[n] z[count, n]");
    assert_eq!(listed(&kernel)[1], "insn_0(ibatch,i) z[ibatch, i] = s[ibatch]*t <insn>");
    says(&format!("{PARTS}to_batched(b, 4, ['n'])"), "cannot vary", "n']");
}

#[test]
fn a_generator_that_is_lacking_or_misused_is_refused_at_its_call() {
    for (call, message) in [
        ("<> r, c = philox2x64(c, make_uint2(i, 0))", "lacks loopy's generator `philox2x64`"),
        ("<> r = philox4x32(c, make_uint2(i, 0))", "gives `numbers`, `successor`"),
        ("<> r = 2*threefry4x32_f32(c, c)", "the whole right side"),
    ] {
        let script =
            format!("knl = lp.make_kernel('{{[i]: 0 <= i < n}}', ['<> c = make_uint4(i)', '{call}'])");
        let error = inline_all(&mut made(&script)).unwrap_err();
        assert!(error.message.contains(message), "{}", error.message);
        assert_eq!(error.span.start as usize, script.find(call).unwrap());
    }
}

#[test]
fn a_callee_cannot_take_the_name_of_another() {
    let more = "knl = lp.merge([knl, f.copy(name='g')])\nknl = knl.with_kernel(knl['g'].copy(name='f'))";
    says(&(calling("'y[j] = x[j]'", "x[i, :6] = f(z)") + more), "named `f` already", "knl['g'].copy");
}

#[test]
fn an_array_that_is_updated_in_place_is_one_slice() {
    let source = "
both = lp.GlobalArg('v', np.float32, shape=5, is_input=True, is_output=True)
twice = lp.make_function('{[k]: 0 <= k < 5}', 'v[k] = 2*v[k]', [both], name='twice')
knl = lp.make_kernel('{[p, q]: 0 <= p, q < 5}', '[p]: rows[1, p] = twice([q]: rows[0, q])')
knl = lp.merge([knl, twice])";
    let errors = crate::Document::new(source).check().diagnostics;
    assert!(errors.iter().any(|it| it.is_error() && it.message.contains("the very elements")), "{errors:?}");
}
