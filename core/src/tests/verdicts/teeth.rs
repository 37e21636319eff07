//! Steps that are broken on purpose, to which the checker and the oracle must each object, and verdicts that are
//! forged, to which the oracle must.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::Name;
use base::sets::{Aff, Constraint};
use check::{Fault, Form, Judgement, Verdict, Version};
use ir::kernel::{Action, BinaryOp, Expr, ExprKind, Kernel, Layout, Role, Scalar, Statement};
use ir::step::GROUPS;

use super::oracle::Oracle;
use crate::Document;

/// Statements over `i`, `j` and `k`; steps that are all legal; and a slip in the kernel that the last one makes.
type Sabotage = (&'static str, &'static [&'static str], fn(&mut Kernel));

const TILES: &str = "split_iname(knl, 'i', 4)";
const CALL: &str = "[j]: a[i, j] = twice([k]: b[i, k])";
const MERGE: &str =
    "merge([knl, lp.make_function('{[e]: 0 <= e < 4}', 'v[e] = u[e] + u[e]*u[e]', name='twice')])";
const BY_HAND: &str = "for i; <float32> t = 0; for k; t = t + x[i]*a[i, k]; end; y[i] = t; end";

const SABOTAGES: &[Sabotage] = &[
    // A constant.
    ("y[i] = x[i]/n", &["fix_parameters(knl, n=5)"], |it| change_constant(it, Role::Written, 5, 6)),
    // A bound, so that the first iteration of each tile is lost.
    ("y[i] = 2*x[i]", &[TILES], |it| start_later(it, Role::Written, "i_inner")),
    // Parts that leave a gap, and that overlap. The sign and a term of a new reduction.
    ("y[i] = y[i] + x[i]", &["ls.split_range(knl, 'i', 2)"], |it| start_from(it, "i_rest", 3)),
    ("y[i] = y[i] + x[i]", &["ls.split_range(knl, 'i', 2)"], |it| {
        it.statements[0].domain = it.statements[1]
            .domain
            .renamed(&|name| if name.as_str() == "i_rest" { "i".into() } else { *name })
    }),
    (BY_HAND, &["ls.as_reduction(knl, 'k')"], |it| swap(it, BinaryOp::Add, BinaryOp::Sub)),
    (BY_HAND, &["ls.as_reduction(knl, 'k')"], |it| shift_reads(it, "x")),
    // An index.
    ("y[i] = 2*x[i]", &["ls.same_as(lp.split_iname(knl, 'i', 4), knl)"], |it| shift_reads(it, "x")),
    ("y[i] = 2*x[i]", &["chunk_iname(knl, 'i', 2)"], |it| shift_reads(it, "x")),
    // An origin, which says that a recurrence runs as it did.
    ("y[i + 1] = y[i] + x[i]", &["affine_map_inames(knl, 'i', 'u', 'u = i + 1')"], reverse_in_secret),
    // The tie that an argmax keeps.
    ("y[i], spot[i] = argmax(k, a[i, k], k)", &["realize_reduction(knl)"], |it| {
        swap(it, BinaryOp::Le, BinaryOp::Lt)
    }),
    // An operator.
    (BY_HAND, &["collect_common_factors_on_increment(knl, 't')"], |it| {
        swap(it, BinaryOp::Mul, BinaryOp::Add)
    }),
    ("y[i] = (2*8 + 1)*x[i]", &["fold_constants(knl)"], |it| change_constant(it, Role::Written, 17, 16)),
    (CALL, &[MERGE, "inline_callable_kernel(knl, 'twice')"], |it| swap(it, BinaryOp::Add, BinaryOp::Sub)),
    // An index and a bound of a copy.
    ("y[i] = x[i] + x[i + 1]", &[TILES, "add_prefetch(knl, 'x', 'i_inner')"], |it| shift_reads(it, "x")),
    ("y[i] = y[i] + x[i]", &[TILES, "buffer_array(knl, 'y', 'i_inner', default_tag=None)"], |it| {
        start_later(it, Role::Staging, "y_store_0")
    }),
    ("y[i] = 2*x[i]", &["split_array_axis(knl, 'x', 0, 4)"], |it| {
        swap(it, BinaryOp::Mod, BinaryOp::FloorDiv)
    }),
    // A type that is narrower, and one that is wider.
    ("f(p) := 300*spot[p]; y[i] = f(i)", &["precompute(knl, 'f')"], |it| retype(it, "f_0", Scalar::I16)),
    ("y[i] = sum(k, a[i, k])", &["realize_reduction(knl)"], |it| retype(it, "acc_k", Scalar::F64)),
    // A neutral element.
    ("y[i] = product(k, a[i, k])", &["realize_reduction(knl)"], |it| {
        change_constant(it, Role::Combine, 1, 0)
    }),
    // A write-back.
    ("y[i] = y[i] + a[i, k]; z[i] = x[i]", &["buffer_array(knl, 'y', [])"], |it| {
        lose(it, |statement| statement.writes(&"y".into()))
    }),
    (
        "[j]: a[i, j] = twice([k]: b[i, k]); z[i] = x[i]",
        &[MERGE, "pack_and_unpack_args_for_call(knl, 'twice')"],
        |it| lose(it, |statement| statement.writes(&"a".into())),
    ),
    // A barrier.
    (
        "y[j] = 2*x[j] {id=fill}; z[k] = y[3 - k] {id=flip}",
        &[
            "add_barrier(knl, 'id:fill', 'id:flip', synchronization_kind='local', mem_kind='global')",
            "tag_inames(knl, 'j:l.0, k:l.0')",
        ],
        |it| lose(it, |statement| matches!(statement.action, Action::Barrier(_))),
    ),
    // The half of a double buffer.
    (
        "y[0] = sum(i, x[i])",
        &[TILES, "add_prefetch(knl, 'x', 'i_inner')", "ls.double_buffer(knl, 'x_fetch', 'i_outer')"],
        |it| shift_reads(it, "x"),
    ),
    // The tile that a pipeline fetches.
    (
        "y[0] = sum(i, x[i])",
        &[TILES, "add_prefetch(knl, 'x', 'i_inner')", "ls.pipeline(knl, 'x_fetch', 'i_outer')"],
        |it| shift_reads(it, "x"),
    ),
    // A stride, so that rows overlap.
    ("a[i, j] = b[i, j]", &["add_padding(knl, 'a', 0, 8)"], |it| {
        it.variable_mut(&"a".into()).unwrap().axes[0].layout = Layout::Stride(Expr::int(3))
    }),
];

#[test]
fn the_checker_and_the_oracle_both_object_to_a_broken_step() {
    let (mut families, mut escaped) = (BTreeSet::new(), Vec::new());
    for (statements, calls, slip) in SABOTAGES {
        let document = document(statements, calls);
        let (source, last) = (document.source(), document.last_step().unwrap());
        let (sound, mut oracle) = (&**document.version(last).unwrap(), Oracle::new(0));
        let mut kernel = Kernel::clone(sound.form.written());
        slip(&mut kernel);
        let form = Arc::new(Form::new(Arc::new(kernel), sound.form.types().to_vec()));
        let broken = Version::new(last, sound.span, sound.intent, sound.parents.clone(), form);

        let verdicts = [sound, &broken].map(|it| (it.judgement().verdict, oracle.audit(it, it.judgement())));
        let objects = oracle.audit(&broken, sound.judgement()).is_err();
        if verdicts != [(Verdict::Preserves, Ok(true)), (Verdict::Changes, Ok(true))] || !objects {
            escaped.push(format!("{source}{verdicts:?}; the oracle objects: {objects}"));
        }
        let name = document.script.steps[last].step.name();
        families.extend(GROUPS.iter().position(|(_, functions)| functions.iter().any(|it| it.name == name)));
    }
    assert!(escaped.is_empty(), "{}", escaped.join("\n\n"));
    assert_eq!(families.len(), GROUPS.len());
}

#[test]
fn the_oracle_objects_to_a_forged_verdict() {
    type Forgery = fn(&mut Judgement);
    let interchange = ("for i, k; a[i + 1, k] = a[i, k + 1]; end", "prioritize_loops(knl, 'k, i')");
    let race = ("y[i + 1] = y[i]", "tag_inames(knl, 'i:g.0')");
    let lanes = ("y[k + 1] = y[k]", "tag_inames(knl, 'k:vec')");
    let overlap = ("a[i, k] = b[i, k]", "tag_array_axes(knl, 'a', 'stride:3, stride:1')");
    let regrouping = ("y[0] = sum((i, k), a[i, k])", "prioritize_loops(knl, 'k, i')");
    let preserves: Forgery = |it| it.verdict = Verdict::Preserves;
    let elsewhere: Forgery = |it| it.witness.as_mut().unwrap().element = "b[0, 0]".into();
    let forgeries: [(_, Forgery); 15] = [
        (interchange, preserves),
        (interchange, |it| (it.verdict, it.rounding) = (Verdict::Preserves, true)),
        (interchange, |it| it.verdict = Verdict::Defines),
        (interchange, |it| it.verdict = Verdict::Pending),
        (interchange, |it| it.witness = None),
        (interchange, |it| it.witness.as_mut().unwrap().sizes[0].1 = 0),
        (interchange, |it| it.witness.as_mut().unwrap().probe += 1),
        (interchange, |it| it.witness.as_mut().unwrap().divergence = None),
        (interchange, |it| it.witness.as_mut().unwrap().divergence.as_mut().unwrap().sides.reverse()),
        (race, preserves),
        (race, elsewhere),
        (lanes, preserves),
        (overlap, elsewhere),
        (overlap, |it| it.witness.as_mut().unwrap().fault = Fault::Race),
        (regrouping, |it| it.rounding = false),
    ];
    for (at, ((statements, call), forge)) in forgeries.into_iter().enumerate() {
        let document = document(statements, &[call]);
        let (version, mut oracle) = (document.version(1).unwrap(), Oracle::new(0));
        let mut judgement = version.judgement().clone();
        assert_eq!(oracle.audit(version, &judgement), Ok(true), "{}", document.source());
        forge(&mut judgement);
        assert!(oracle.audit(version, &judgement).is_err(), "forgery {at} passes: {}", document.source());
    }
}

fn start_from(kernel: &mut Kernel, iname: &str, first: i64) {
    for statement in kernel.statements.iter_mut().filter(|it| it.inames.contains(&iname.into())) {
        statement.domain = statement.domain.clone().with(Constraint::ge(Aff::var(iname), first));
    }
}

fn document(statements: &str, calls: &[&str]) -> Document {
    let module = |call: &str| if call.starts_with("ls.") { "" } else { "lp." };
    let steps: String = calls.iter().map(|call| format!("knl = {}{call}\n", module(call))).collect();
    Document::new(&format!(
        "knl = lp.make_kernel(['{{[i]: 0 <= i < n}}', '{{[j]: 0 <= j < 4}}', '{{[k]: 0 <= k < 4}}'], '''\n{}\n''', [\n\
         lp.GlobalArg('x, y, z', np.float32, shape='n + 8'), lp.GlobalArg('spot', np.int32, shape='n'),\n\
         lp.GlobalArg('a, b', np.float32, shape='n + 1, 5'), lp.ValueArg('n', np.int32)],\n\
         seq_dependencies=True, assumptions='n >= 0')\n{steps}",
        statements.replace(';', "\n")
    ))
}

fn rewrite<'a>(statements: impl Iterator<Item = &'a mut Statement>, change: impl Fn(&Expr) -> Option<Expr>) {
    statements.flat_map(Statement::exprs_mut).for_each(|expr| *expr = expr.rewrite(&mut |node| change(node)));
}

fn change_constant(kernel: &mut Kernel, role: Role, old: i64, new: i64) {
    let statements = kernel.statements.iter_mut().filter(|it| it.role == role);
    rewrite(statements, |node| (node.as_int() == Some(old)).then(|| Expr::int(new)));
}

fn swap(kernel: &mut Kernel, old: BinaryOp, new: BinaryOp) {
    rewrite(kernel.statements.iter_mut(), |node| match node.kind() {
        ExprKind::Binary(op, a, b) if *op == old => Some(Expr::binary(new, a.clone(), b.clone())),
        _ => None,
    });
}

fn shift_reads(kernel: &mut Kernel, array: &str) {
    rewrite(kernel.statements.iter_mut(), |node| match node.as_element() {
        Some((name, [index])) if name == array => {
            Some(Expr::element(name, vec![index.clone() + Expr::int(1)]))
        }
        _ => None,
    });
}

fn start_later(kernel: &mut Kernel, role: Role, iname: &str) {
    let iname = Name::new(iname);
    for statement in kernel.statements.iter_mut().filter(|it| it.role == role && it.inames.contains(&iname)) {
        statement.domain = statement.domain.clone().with(Constraint::ge(Aff::var(iname), 1));
    }
}

fn reverse_in_secret(kernel: &mut Kernel) {
    let (statement, mirrored) = (&mut kernel.statements[0], Expr::var("n") + Expr::int(1) - Expr::var("u"));
    let origin = statement.origin.clone();
    statement.substitute(&|name| (name == "u").then(|| mirrored.clone())).unwrap();
    statement.origin = origin;
}

fn retype(kernel: &mut Kernel, variable: &str, scalar: Scalar) {
    kernel.variable_mut(&variable.into()).unwrap().dtype = Some(scalar.into());
}

/// The statements keep their places, so that the order of the others stays.
fn lose(kernel: &mut Kernel, is_lost: fn(&Statement) -> bool) {
    kernel.statements.iter_mut().filter(|it| is_lost(it)).for_each(|it| it.action = Action::Nop);
}
