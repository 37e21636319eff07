//! Online softmax: what must be proved, what must be refused, and slips that the checker must not believe.

use std::sync::Arc;

use base::Name;
use base::sets::{Aff, Constraint};
use check::{Form, Verdict, Version};
use ir::kernel::{Action, BinaryOp, Expr, ExprKind, Kernel, Reduction, Scalar, Statement};

use super::judged;
use super::oracle::Oracle;
use crate::Document;

const TOTAL: &str = "<> top = max(k, a[i, k]); y[i] = sum(k, exp(a[i, k] - top))";
const MEAN: &str = "<> top = max(k, a[i, k]); <> total = sum(k, exp(a[i, k] - top)); \
                    c[i, d] = sum(k, exp(a[i, k] - top)*b[k, d])/total";
const TUPLE: &str = "ls.online_softmax(knl)";
const BLOCKS: [&str; 2] = ["lp.split_iname(knl, 'k', 2)", "ls.online_softmax(knl, 'k_outer')"];

fn script(lines: &str, calls: &[&str]) -> String {
    let steps: String = calls.iter().map(|call| format!("knl = {call}\n")).collect();
    format!(
        "knl = lp.make_kernel(['{{[i]: 0 <= i < m}}', '{{[k]: 0 <= k < n}}', '{{[d]: 0 <= d < 3}}', \
         '{{[e]: 0 <= e < 2}}', '{{[p]: 0 <= p <= i}}'], '''\n{}\n''', \
         [lp.GlobalArg('a, b, c', np.float32, shape='m + n + 3, m + n + 3'), \
         lp.GlobalArg('x, y, z', np.float32, shape='m + n'), lp.GlobalArg('w', np.float64, shape='m + n'), ...], \
         seq_dependencies=True, assumptions='m >= 0 and n >= 0')\n{steps}",
        lines.replace("; ", "\n")
    )
}

/// Each step must be `preserves` by the first proof, and online softmax must own up to its identity.
#[track_caller]
fn prove(lines: &str, calls: &[&str]) {
    let source = script(lines, calls);
    let (report, document) = (judged(&source), Document::new(&source));
    assert_eq!(report.steps.len(), 1 + calls.len(), "{source}{:#?}", report.diagnostics);
    for (at, (call, judgement)) in calls.iter().zip(&report.steps[1..]).enumerate() {
        assert!(document.version(at + 1).unwrap().is_plainly_proved().0, "{call}: {source}{judgement:#?}");
        if call.starts_with("ls.online") {
            assert!(judgement.rounding && judgement.explanation.contains("the identity"), "{judgement:#?}");
        }
    }
}

#[test]
fn a_maximum_and_its_sums_become_one_pass() {
    for lines in [
        TOTAL,
        "z[i] = max(k, 2*a[i, k]); y[i] = sum(k, x[k]*exp(2*a[i, k] - z[i]))/sum(k, exp(2*a[i, k] - z[i]))",
        "s(k) := sum(e, a[i, e]*b[k, e]); g(k) := exp(s(k) - top); <> top = max(k, s(k)); y[i] = sum(k, -g(k)/x[k])",
        "z[k] = x[k]*x[k]; <> top = max(k, z[k]) {inames=}; w[0] = sum(k, exp(z[k] - top)*w[k]) {inames=}",
        "<> top = max(k, a[i, k]); <> total = sum(k, exp(a[i, k] - top) if k > i else 0); a[i, k] = top + total",
    ] {
        prove(lines, &[TUPLE]);
        prove(lines, &BLOCKS);
    }
    prove(MEAN, &BLOCKS);
    prove(MEAN, &["ls.online_softmax(knl, 'k')"]);
    prove(
        &MEAN.replace("exp", "exp2"),
        &["lp.split_iname(knl, 'i', 2, outer_tag='g.0', inner_tag='l.0')", BLOCKS[0], BLOCKS[1]],
    );
    prove(&MEAN.replace('k', "p"), &["lp.split_iname(knl, 'p', 2)", "ls.online_softmax(knl, 'p_outer')"]);
}

#[test]
fn all_sums_share_one_loop_over_blocks() {
    let document = Document::new(&script(MEAN, &BLOCKS));
    let entries = ir::schedule::entries(&document.script.steps[2].kernel, &"k_outer".into());
    assert_eq!(entries.unwrap().len(), 1);
}

#[test]
fn a_tuple_is_split_shared_and_realised_like_any_reduction() {
    let split = "lp.split_iname(knl, 'k', 3)";
    prove(
        TOTAL,
        &[TUPLE, split, "lp.split_reduction_outward(knl, 'k_inner')", "lp.tag_inames(knl, 'k_inner:l.0')"],
    );
    prove(TOTAL, &[TUPLE, split, "lp.split_reduction_inward(knl, 'k_inner')", "lp.realize_reduction(knl)"]);
    prove(TOTAL, &["lp.split_iname(knl, 'k', 4, inner_tag='l.0')", TUPLE]);
}

#[test]
fn scores_of_16_bits_keep_their_types_and_their_maximum() {
    for dtype in ["float16", "bfloat16"] {
        let lines = format!(
            "<> s[i, k] = {dtype}(a[i, k]); <> top = max(k, s[i, k]); <> total = sum(k, exp(s[i, k] - top)); \
             y[i] = top + total"
        );
        prove(&lines, &[TUPLE]);
        prove(&lines, &BLOCKS);
    }
    // These maxima are rounded, so the sum is not that of the true one.
    for lines in [TOTAL.to_owned(), TOTAL.replace("a[i, k]", "bfloat16(a[i, k])")] {
        let report = judged(&script(&lines.replace("<>", "<float16>"), &[TUPLE]));
        assert_ne!(report.steps[1].verdict, Verdict::Preserves, "{lines}");
    }
}

/// A first block with no score above `-inf` must leave no NaN behind. A row with none at all may have NaN or 0.
#[test]
fn masked_scores_weigh_nothing() {
    let masked =
        "s(k) := a[i, k] if k >= n - 1 else -inf; z[i] = max(k, s(k)); y[i] = sum(k, exp(s(k) - z[i]))";
    prove(masked, &BLOCKS);
    prove(&masked.replace("n - 1", "i"), &BLOCKS);
    prove(masked, &[TUPLE, "lp.split_iname(knl, 'k', 4, inner_tag='l.0')"]);
}

#[test]
fn a_near_miss_is_refused() {
    for (lines, words) in [
        (&*TOTAL.replace("max", "min"), "no maximum"),
        (&TOTAL.replace("exp(a[i, k]", "exp(a[k, i]"), "no maximum"),
        (&TOTAL.replace("- top", "+ top"), "no maximum"),
        (&TOTAL.replace("top))", "top) + 1)"), "no maximum"),
        (&TOTAL.replace("top))", "top)*top)"), "no maximum"),
        (&TOTAL.replace("top))", "top)**2)"), "no maximum"),
        (&TOTAL.replace("sum(k, exp(a[i, k]", "sum(p, exp(a[i, p]"), "no maximum"),
        (&TOTAL.replace("exp", "exp2"), "no plain multiple"),
        (MEAN, "more loops"),
        (&TOTAL.replace("a[i, k]", "int32(a[i, k])"), "these are int32"),
    ] {
        let report = Document::new(&script(lines, &[TUPLE])).check();
        assert!(report.diagnostics.iter().any(|it| it.message.contains(words)), "{lines}: {report:#?}");
    }
}

/// The text is that of a softmax, but the sum sees other scores than the maximum did, or another maximum.
#[test]
fn a_write_between_the_passes_is_a_change() {
    for between in ["a[i, 0] = 3", "top = top + 1"] {
        let lines = TOTAL.replace("; ", &format!("; {between}; "));
        for calls in [&[TUPLE][..], &BLOCKS] {
            let report = judged(&script(&lines, calls));
            assert_eq!(report.steps[calls.len()].verdict, Verdict::Changes, "{lines}");
        }
    }
}

type Slip = fn(&mut Kernel);

#[test]
fn a_broken_recurrence_is_not_believed() {
    let wrong: [Slip; 6] = [
        |it| set(it, "top_scale", Expr::call("exp2", vec![Expr::var("top_old") - Expr::var("top_shift")])),
        |it| set(it, "top_running_init", Expr::int(0)),
        |it| replace(it, "total_running", &Expr::var("top_scale"), Expr::int(1)),
        // The last block is left out, and `top_old` is read too late.
        |it| restrict(it, "c_running", Constraint::lt(Aff::var("k_outer"), 1)),
        |it| {
            statement(it, "top_running").depends_on.retain(|id| id != "top_old");
            statement(it, "top_old").depends_on.push("top_running".into());
            statement(it, "top_running").depends_on.push("top_running_init".into());
        },
        |it| statement(it, "total").action = Action::assign(Expr::var("total"), Expr::var("top_running")),
    ];
    // No run need refute these, which spoil only an empty sum, overflow, round otherwise, or make a NaN of a masked block.
    let unproved: [Slip; 6] = [
        |it| replace(it, "total_running", &Expr::var("top_shift"), Expr::var("top_old")),
        |it| set(it, "total_running_init", Expr::int(1)),
        |it| set(it, "top_scale", Expr::call("exp", vec![Expr::var("top_shift") - Expr::var("top_old")])),
        |it| set(it, "top_shift", Expr::var("top_running")),
        |it| it.variable_mut(&"total_running".into()).unwrap().dtype = Some(Scalar::F64.into()),
        |it| {
            let value = statement(it, "top_running").exprs_mut().last().unwrap();
            *value = value.rewrite(&mut |node| {
                let ExprKind::Reduce(own) = node.kind() else { return None };
                let domain = own.domain.clone().with(Constraint::lt(Aff::var("k_inner"), 1));
                Some(ExprKind::Reduce(Reduction { domain, ..own.clone() }).into())
            });
        },
    ];
    let document = Document::new(&script(&format!("{MEAN}; z[i] = top; y[i] = total"), &BLOCKS));
    assert_eq!(wrong.map(|slip| broken(&document, slip)), [Verdict::Changes; 6]);
    assert_eq!(unproved.map(|slip| broken(&document, slip) == Verdict::Preserves), [false; 6]);
}

#[test]
fn a_broken_tuple_is_not_believed() {
    fn edit(kernel: &mut Kernel, change: fn(&mut Reduction)) {
        let value = statement(kernel, "top_running").exprs_mut().last().unwrap();
        let ExprKind::Reduce(mut reduction) = value.kind().clone() else { panic!("{value}") };
        change(&mut reduction);
        *value = ExprKind::Reduce(reduction).into();
    }
    let slips: [Slip; 3] = [
        |it| edit(it, |it| it.args[1] = Expr::int(2)),
        |it| edit(it, |it| it.args[0] = Expr::binary(BinaryOp::Mul, Expr::int(2), it.args[0].clone())),
        |it| edit(it, |it| it.domain = it.domain.clone().with(Constraint::ge(Aff::var("k"), 1))),
    ];
    let document = Document::new(&script(TOTAL, &[TUPLE]));
    for (at, slip) in slips.into_iter().enumerate() {
        assert_eq!(broken(&document, slip), Verdict::Changes, "slip {at}");
    }
}

/// The verdict on the last step if it had made this slip. The oracle must find nothing false in it.
fn broken(document: &Document, slip: Slip) -> Verdict {
    let last = document.last_step().unwrap();
    let sound = document.version(last).unwrap();
    let mut kernel = Kernel::clone(sound.form.written());
    slip(&mut kernel);
    let form = Arc::new(Form::new(Arc::new(kernel), sound.form.types().to_vec()));
    let broken = Version::new(last, sound.span, sound.intent, sound.parents.clone(), form);
    Oracle::new(0).audit(&broken, broken.judgement()).unwrap();
    broken.judgement().verdict
}

fn statement<'k>(kernel: &'k mut Kernel, id: &str) -> &'k mut Statement {
    let name = Name::new(id);
    let at =
        kernel.statements.place(&name).or_else(|| kernel.statements.iter().position(|it| it.writes(&name)));
    &mut kernel.statements[at.unwrap()]
}

fn set(kernel: &mut Kernel, id: &str, value: Expr) {
    *statement(kernel, id).exprs_mut().last().unwrap() = value;
}

fn replace(kernel: &mut Kernel, id: &str, old: &Expr, new: Expr) {
    let value = statement(kernel, id).exprs_mut().last().unwrap();
    *value = value.rewrite(&mut |node| (node == old).then(|| new.clone()));
}

fn restrict(kernel: &mut Kernel, id: &str, constraint: Constraint) {
    let statement = statement(kernel, id);
    statement.domain = statement.domain.clone().with(constraint);
}
