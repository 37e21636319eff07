//! The limits on work and memory, which hold for any script. The shell enforces them from outside.
//! `SEED` and `CASES` set the first seed and the count of the random scripts.

#![cfg(target_os = "linux")]

use base::random::Random;

use crate::limits::confined_to;
use crate::{Finished, loopscope};

const CASES: u64 = 12;
/// Seconds of processor time: several times what a whole budget takes in a test build.
const SECONDS: u32 = 60;
const COMMANDS: [&str; 6] = [
    "check -",
    "gen - --target opencl",
    "gen - --target c",
    "gen - --target wgsl",
    "gen - --target cuda",
    "export -",
];

const KERNELS: [&str; 5] = [
    r#""{[i, j]: 0 <= i, j < 64}", "o[i, j] = x[i, j] + i""#,
    r#""{[i, j]: 1 <= i < n and 1 <= j < 33}", "o[i, j] = o[i - 1, j] + x[i, j - 1]*x[i, j]""#,
    r#""{[i, j, k]: 0 <= i, j, k < 48}", "o[i, j] = sum(k, x[i, k]*x[k, j])""#,
    r#""{[i, j]: 0 <= j <= i < n}", "<> t = x[i, j]*x[j, i] {id=first}\no[i, j] = t*t {dep=first}""#,
    r#""{[i, j]: 0 <= i, j < 16}", "f(p) := x[p, j]*x[j, p]\no[i, j] = f(i) + f(15 - i)""#,
];

/// Steps of every family that can be taken again and again. `a` and `b` are inames, `c` is a small number,
/// and `u` is a name that nothing has yet.
const MOVES: [&str; 30] = [
    "lp.split_iname(knl, a, c)",
    "lp.split_iname(knl, a, c, slabs=(1, 1))",
    "lp.split_iname(knl, a, c, inner_tag='unr')",
    "lp.split_iname(knl, a, c, inner_tag='ilp')",
    "lp.split_iname(knl, a, c, within='writes:o')",
    "lp.chunk_iname(knl, a, c)",
    "lp.join_inames(knl, [a, b])",
    "lp.split_iname(lp.join_inames(knl, [a, b], u), u, c + k, outer_iname=a, inner_iname=b)",
    "lp.rename_iname(lp.affine_map_inames(knl, a, u, f'{u} = {a} + {b}'), u, a)",
    "lp.prioritize_loops(knl, [b, a])",
    "lp.duplicate_inames(knl, a, 'writes:o')",
    "lp.tag_inames(knl, {a: 'unr'})",
    "lp.tag_inames(knl, {a: f'g.{k % 3}', b: f'l.{k % 3}'})",
    "lp.assume(knl, f'n mod {c + k} = 0')",
    "lp.add_prefetch(knl, 'x', [a], fetch_bounding_box=True)",
    "lp.extract_subst(knl, u, 'x[p, q]', parameters='p, q')",
    "lp.precompute(lp.extract_subst(knl, u, 'x[p, q]', parameters='p, q'), u, [a])",
    "lp.buffer_array(knl, 'o', [a])",
    "lp.privatize_temporaries_with_inames(knl, a)",
    "lp.assignment_to_subst(knl, 't')",
    "lp.split_array_axis(knl, 'x', k % 2, c)",
    "lp.split_array_axis(knl, 'o', k % 2, c, order='F')",
    "lp.add_padding(knl, 'o', k % 2, c + k)",
    "lp.split_reduction_outward(knl, a)",
    "lp.realize_reduction(knl)",
    "lp.add_barrier(knl, 'reads:x', 'writes:o', synchronization_kind='local')",
    "lp.simplify_indices(knl)",
    "lp.to_batched(knl, 2, ['o', 'x'], batch_iname_prefix=u)",
    "lp.fuse_kernels([knl, knl])",
    "lp.add_inames_to_insn(knl, a, 'writes:o')",
];

/// A few moves, taken round after round. One that does not apply is caught and left out.
fn composed(random: &mut Random) -> String {
    let mut script = format!("knl = lp.make_kernel({})\n", random.pick(&KERNELS));
    script += &format!("for k in range({}):\n", random.pick(&[6, 12, 30, 60]));
    for number in 0..random.between(1, 4) {
        let (first, stride, c) = (random.between(0, 5), random.between(0, 2), random.between(2, 7));
        script += &format!(
            "    names, at = list(knl.all_inames()), {first} + {stride}*k\n    \
                 a, b, c, u = names[at % len(names)], names[(at + 1) % len(names)], {c}, f'u{{k}}_{number}_'\n    \
                 try: knl = {}\n    \
                 except Exception: pass\n",
            random.pick(&MOVES)
        );
    }
    script
}

#[track_caller]
fn ends_well(command: &str, script: &str) -> Finished {
    let finished = confined_to(SECONDS, command, script);
    let Finished { status, err, .. } = &finished;
    let is_answer = matches!(status, 0 | 1 | 3) && !err.contains("internal error");
    assert!(is_answer, "`{command}` ends with status {status} on\n{script}\n{err:.2000}");
    finished
}

#[test]
fn steps_composed_at_random_end_within_the_limits() {
    let mut made = 0;
    for mut random in Random::cases(CASES) {
        let script = composed(&mut random) + &format!("# SEED={}", random.seed);
        for command in COMMANDS {
            made += usize::from(ends_well(command, &script).status == 0);
        }
    }
    assert!(made > 0, "every script was refused");
}

#[test]
fn joining_and_splitting_round_after_round_does_not_grow() {
    let script = "knl = lp.make_kernel('{[i,j]: 0<=i,j<64}', 'o[i,j] = x[i,j] + j')
for k in range(30):
    knl = lp.join_inames(knl, ['i', 'j'], 'q')
    knl = lp.split_iname(knl, 'q', 7+k, outer_iname='i', inner_iname='j')
";
    assert!(ends_well("gen - --target c", script).with_status(0).out.len() < 2000);
    ends_well("check -", script).with_status(0);
    let values = |step| {
        let out = loopscope(&format!("run - --backend interp --step {step}"), script).with_status(0).out;
        out.lines().last().unwrap().to_owned()
    };
    assert_eq!(values(1), values(61));
}

#[test]
fn slabs_on_every_loop_of_a_deep_nest_do_not_multiply() {
    let inames = (0..9).map(|at| format!("i{at}")).collect::<Vec<_>>().join(",");
    let script = format!(
        "knl = lp.make_kernel('{{[{inames}]: 0 <= {inames} < n}}', 'o[{inames}] = x[{inames}]')\n\
         for k in range(9): knl = lp.split_iname(knl, f'i{{k}}', 4, slabs=(1, 1))"
    );
    let copies = ends_well("gen - --target c", &script).with_status(0).out.matches(" o[").count();
    assert!((9..200).contains(&copies), "{copies}");
}

#[test]
fn what_multiplies_is_refused_at_its_line_and_by_its_limit() {
    let over_i = |statement| format!("knl = lp.make_kernel('{{[i]: 0 <= i < n}}', '{statement}')\n");
    let rounds = |statement, step| format!("{}for k in range(60): knl = {step}", over_i(statement));
    let rules = "rules = 'r0(x) := a[x]\\n' + ''.join(f'r{k + 1}(x) := r{k}(x)*r{k}(x + 1)\\n' for k in range(9))\n\
                 knl = lp.make_kernel('{[i]: 0 <= i < n}', rules + ''.join(f'o{k}[i] = r9(i)\\n' for k in range(900)))";
    for (script, limit) in [
        (rules.to_owned(), "more than its budget of"),
        (rounds("o[i] = 1", "lp.fuse_kernels([knl, knl]).copy(name='twice')"), "over 2000 statements"),
        (rounds("o[i] = 1", "lp.fuse_kernels([knl, knl])"), "longer than 1000 characters"),
    ] {
        ends_well("gen - --target opencl", &script).with_status(1).says(limit).says("2 │");
    }
}
