use super::*;
use crate::view::{NodeKind, TreeNode};
use Verdict::{Changes, Preserves};

const FREE: &str = "for i, j; b[i, j] = 2*a[i, j]; end";
const CARRIED: &str = "for i; for j; a[i, j] = a[i - 1, j + 1] + a[i, j - 1]; end; end";
const MATMUL: &str = "c[i, j] = sum(k, a[i, k]*b[k, j])";

/// `;` ends a line of `statements`.
fn script(statements: &str) -> String {
    let statements = statements.replace("; ", "\n");
    format!("knl = lp.make_kernel('{{[i, j, k]: 1 <= i, j, k < n}}', '''\n{statements}\n''')\n")
}

/// The first way of doing `action` to the loop or array `name`.
fn propose(source: &str, step: Option<usize>, name: &str, action: &str) -> Result<Edit, String> {
    let document = Document::new(source);
    let step = step.unwrap_or_else(|| document.last_step().unwrap());
    let is_loop = document.script.steps[step].kernel.iname(name).is_some();
    let part = if is_loop { Part::Loop(name.into()) } else { Part::Array(name.into()) };
    let all = proposals(source, &document, step, &part).map_err(|error| error.message.clone())?;
    all.into_iter().find(|proposal| proposal.action == action).unwrap().edit
}

fn verdict(source: &str, name: &str, action: &str) -> Verdict {
    let edit = propose(source, None, name, action).unwrap();
    edit.forecast().unwrap_or_else(|error| panic!("{}\n{error:?}", edit.source)).judgement.verdict
}

fn after(source: &str, actions: &[(&str, &str)]) -> String {
    let apply =
        |source: String, (name, action): &(&str, &str)| propose(&source, None, name, action).unwrap().source;
    actions.iter().fold(source.to_owned(), apply)
}

/// The loops around the deepest statement.
fn deepest(source: &str) -> String {
    fn path(nodes: &[TreeNode]) -> Vec<&str> {
        let paths = nodes.iter().map(|node| match &node.kind {
            NodeKind::Loop { iname, .. } => [vec![iname.as_str()], path(&node.children)].concat(),
            _ => path(&node.children),
        });
        paths.max_by_key(Vec::len).unwrap_or_default()
    }
    let document = Document::new(source);
    path(&LoopTree::new(&document, document.last_step().unwrap()).unwrap().body).join(" ")
}

#[test]
fn each_action_on_a_nest_has_its_verdict() {
    let cases = [
        ("i", "Strip-mine", Preserves),
        ("i", "Tile", Changes),
        ("i", "Interchange", Changes),
        ("j", "Skew", Preserves),
        ("j", "Shift", Preserves),
        ("j", "Reverse", Changes),
        ("j", "Peel", Preserves),
        ("j", "Unroll", Preserves),
        ("i", "Unroll and jam", Changes),
        ("j", "Vectorise", Changes),
        ("i", "Parallelise", Changes),
        ("a", "Pad", Preserves),
    ];
    for (name, action, when_carried) in cases {
        assert_eq!(verdict(&script(FREE), name, action), Preserves, "{action}");
        assert_eq!(verdict(&script(CARRIED), name, action), when_carried, "{action}");
    }
}

#[test]
fn fusion_distribution_and_staging_have_their_verdicts() {
    let fused = |read| verdict(&script(&format!("t[i] = 2*x[i]; y[j] = t[{read}]")), "i", "Fuse");
    assert_eq!([fused("j"), fused("n - j")], [Preserves, Changes]);
    let distributed = |read| {
        let body = format!("for i; a[i] = {read}[i - 1] {{id=one, dep=*}}; b[i] = a[i] {{dep=one}}; end");
        verdict(&script(&body), "i", "Distribute")
    };
    assert_eq!([distributed("x"), distributed("b")], [Preserves, Changes]);
    let staged = |body| verdict(&after(&script(body), &[("j", "Strip-mine")]), "a", "Stage in local memory");
    assert_eq!([staged(FREE), staged(CARRIED)], [Preserves, Changes]);
}

#[test]
fn a_skew_makes_tiling_legal() {
    assert_eq!(verdict(&after(&script(CARRIED), &[("j", "Skew")]), "i", "Tile"), Preserves);
}

#[test]
fn loops_end_up_in_the_textbook_order() {
    let order = |actions: &[(&str, &str)]| deepest(&after(&script(MATMUL), actions));
    assert_eq!(order(&[("i", "Interchange")]), "j i k");
    assert_eq!(order(&[("k", "Interchange")]), "i k j");
    assert_eq!(order(&[("i", "Tile")]), "i_outer j_outer i_inner j_inner k");
    assert_eq!(order(&[("i", "Unroll and jam")]), "i_outer j k i_inner");
}

#[test]
fn clicks_alone_make_a_tiled_matrix_product() {
    let stage = "Stage in local memory";
    let clicks =
        [("i", "Parallelise"), ("j", "Parallelise"), ("k", "Strip-mine"), ("a", stage), ("a_fetch", "Pad")];
    let source = after(&script(MATMUL), &clicks);
    let want = r#"
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = lp.add_prefetch(knl, "a", "i_inner, k_inner", default_tag="l.auto", temporary_address_space="local")
knl = lp.add_padding(knl, "a_fetch", 0, 17)
"#;
    assert!(source.ends_with(want), "{source}");
    assert_eq!(verdict(&source, "b", stage), Preserves);
    assert_eq!(
        propose(&source, None, "i_inner", "Unroll").unwrap_err(),
        "`i_inner` is already tagged `l.1`."
    );
}

#[test]
fn lines_go_where_the_step_is_held() {
    // `@` marks the new line, and `MAKE` a call that makes a kernel.
    let cases = [
        ("import loopy\nk = MAKE  # é\n@\nprint(k)", 0, "k = loopy.split_iname(k, "),
        ("def f():\n\tp = MAKE\n@\n\treturn p\nknl = f()", 0, "\tp = lp.split_iname(p, "),
        ("def f():\n  return MAKE\nknl = f()\n@", 0, "knl = lp.split_iname(knl, "),
        ("a = MAKE\n@\nknl = lp.assume(a, 'n > 1')", 0, "a = lp.split_iname(a, "),
        (
            "knl = MAKE\nfor m in [1, 2]:\n  knl = lp.assume(knl, f'n > {m}')\n@",
            2,
            "knl = lp.split_iname(knl, ",
        ),
        (">>> knl = MAKE\r\n@\r\n", 0, ">>> knl = lp.split_iname(knl, "),
    ];
    let fill = |text: &str| text.replace("MAKE", "lp.make_kernel('{[i]: 0 <= i < n}', 'a[i] = i')");
    for (text, step, start) in cases {
        let source = fill(&text.replace("\r\n@", "").replace("\n@", ""));
        let want = fill(&text.replace('@', &format!("{start}\"i\", 16)")));
        assert_eq!(propose(&source, Some(step), "i", "Strip-mine").map(|edit| edit.source), Ok(want));
    }
    let nested = propose(&fill("knl = lp.assume(MAKE, 'n > 1')"), Some(0), "i", "Strip-mine");
    assert_eq!(nested.unwrap_err(), "no line can go directly after this step");
}

#[test]
fn a_forecast_tells_of_refusals_and_of_later_lines_that_break() {
    let source = script(FREE) + "knl = lp.tag_inames(knl, 'i:g.0')";
    let forecast = propose(&source, Some(0), "i", "Strip-mine").unwrap().forecast().unwrap();
    assert_eq!(forecast.judgement.verdict, Preserves);
    assert!(forecast.later_error.unwrap().message.contains("`i`"));
    assert_eq!(verdict(&script(MATMUL), "k", "Parallelise"), Verdict::Pending);
    let ragged = "knl = lp.make_kernel(['{[i]: 0 <= i < n}', '{[j]: 0 <= j < m}'], \
                  ['<> m = counts[i]', 'y[i, j] = 1'], \
                  [lp.GlobalArg('counts', np.int32, shape='n'), lp.GlobalArg('y', np.float32, shape='n, 8'), ...])";
    let refusal = propose(ragged, None, "i", "Interchange").unwrap().forecast().unwrap_err();
    assert!(refusal.message.contains("cannot go outside"), "{refusal:?}");
}
