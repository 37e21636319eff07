mod gallery;

use check::Verdict::{self, Changes, Preserves};

use super::*;
use crate::view::loop_tree::tests::outline;
use crate::view::{LoopTree, NodeKind, TreeNode};
use base::Name;

const FREE: &str = "for i, j; b[i, j] = 2*a[i, j]; end";
const CARRIED: &str = "for i; for j; a[i, j] = a[i - 1, j + 1] + a[i, j - 1]; end; end";
const MATMUL: &str = "c[i, j] = sum(k, a[i, k]*b[k, j])";

/// `;` ends a line of `statements`.
fn script(statements: &str) -> String {
    let statements = statements.replace("; ", "\n");
    format!("knl = lp.make_kernel('{{[i, j, k]: 1 <= i, j, k < n}}', '''\n{statements}\n''')\n")
}

/// A line of a menu that applies, and the script that choosing it gives.
#[derive(Debug)]
struct Click {
    before: String,
    menu: Menu,
    proposal: Proposal,
    source: String,
}

impl Click {
    fn new(before: &str, menu: Menu, proposal: Proposal) -> Result<Self, String> {
        let source = proposal.insertion.clone()?.edit.apply(before);
        Ok(Self { before: before.to_owned(), menu, proposal, source })
    }

    fn forecast(&self) -> Result<Forecast> {
        self.menu.forecast(&Document::new(&self.before), &self.proposal)
    }
}

/// A node and all that it holds, in the order in which they run.
fn descendants(node: &TreeNode) -> Vec<&TreeNode> {
    [node].into_iter().chain(node.children.iter().flat_map(descendants)).collect()
}

/// The menu of each loop and array of a step, by default the last, with its name.
fn menus(document: &Document, step: Option<usize>, knobs: Knobs) -> Vec<(Name, Menu)> {
    let step = step.unwrap_or_else(|| document.last_step().unwrap());
    let tree = LoopTree::new(document, step).unwrap();
    let loops = tree.body.iter().flat_map(descendants).filter_map(|node| match node.kind {
        NodeKind::Loop { iname, around, .. } => Some((iname, Focus::Loop { iname, around })),
        _ => None,
    });
    let arrays = tree.arrays.iter().map(|array| (array.name, Focus::Array(array.name)));
    loops.chain(arrays).map(|(name, focus)| (name, Menu { step, focus, knobs })).collect()
}

/// The first way of doing `action` to the loop or array `name`.
fn propose(source: &str, step: Option<usize>, name: &str, action: &str) -> Result<Click, String> {
    let document = Document::new(source);
    let (_, menu) =
        menus(&document, step, Knobs::default()).into_iter().find(|(own, _)| own == name).unwrap();
    let all = menu.proposals(&document).map_err(|error| error.message.clone())?;
    Click::new(source, menu, all.into_iter().find(|proposal| proposal.name == action).unwrap())
}

/// A click such as `i: Strip-mine by 8; size 8`: a loop or an array, a line of its menu, and knobs.
fn click(source: &str, step: Option<usize>, click: &str) -> Click {
    let document = Document::new(source);
    let (name, rest) = click.split_once(": ").unwrap();
    let label = rest.split("; ").next().unwrap();
    let set =
        |what: &str| rest.split("; ").find_map(|it| it.strip_prefix(what)).map(|it| it.parse().unwrap());
    let knobs = Knobs { size: set("size "), axis: set("axis ").map(|axis: u16| axis as u8) };
    let mut offered = Vec::new();
    for (_, menu) in menus(&document, step, knobs).into_iter().filter(|(own, _)| own == name) {
        for proposal in menu.proposals(&document).unwrap() {
            let line = format!("{} {}", proposal.name, proposal.manner);
            match Click::new(source, menu, proposal) {
                Ok(click) if line.trim() == label => return click,
                other => offered.push(format!("{line} {}", other.err().unwrap_or_default())),
            }
        }
    }
    panic!("{source}\nhas no `{click}`, but {offered:#?}")
}

/// The script after a click on its last step for each line. Each must leave it with code.
pub(crate) fn after_clicks(source: &str, clicks: &str) -> String {
    clicks.lines().map(str::trim).filter(|line| !line.is_empty()).fold(source.to_owned(), |source, line| {
        let source = click(&source, None, line).source;
        let document = Document::new(&source);
        let code = document.last_step().and_then(|last| document.generate(last, Target::OpenCl));
        code.unwrap_or_else(|error| panic!("{line}: {error:?}"));
        source
    })
}

fn tree(source: &str) -> LoopTree {
    let document = Document::new(source);
    LoopTree::new(&document, document.last_step().unwrap()).unwrap()
}

fn has_errors(source: &str) -> bool {
    Document::new(source).verdicts().diagnostics.iter().any(Diagnostic::is_error)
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
    path(&tree(source).body).join(" ")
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
    let clicks = [("i", "Parallelise"), ("j", "Parallelise"), ("k", "Strip-mine"), ("a", stage)];
    let source = after(&script(MATMUL), &clicks);
    let want = r#"
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = lp.add_prefetch(knl, "a", "i_inner, k_inner", default_tag="l.auto", temporary_address_space="local")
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
        (
            "f = lp.make_function('{[p]: 0 <= p < 4}', 'x[p] = p', name='f')\nknl = lp.merge([MAKE, f])\n\
             part = lp.split_iname(knl['f'], 'p', 2)\nknl = knl.with_kernel(part)\n@",
            3,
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
    let source = script(FREE) + "knl = lp.split_iname(knl, 'i', 4)";
    let forecast = click(&source, Some(0), "i: Parallelise over work-groups").forecast().unwrap();
    assert_eq!(forecast.judgement.verdict, Preserves);
    assert!(forecast.later_error.unwrap().message.contains("`i`"));
    assert_eq!(verdict(&script(MATMUL), "k", "Parallelise"), Preserves);
    let ragged = "knl = lp.make_kernel(['{[i]: 0 <= i < n}', '{[j]: 0 <= j < m}'], \
                  ['<> m = counts[i]', 'y[i, j] = 1'], \
                  [lp.GlobalArg('counts', np.int32, shape='n'), lp.GlobalArg('y', np.float32, shape='n, 8'), ...])";
    let refusal = propose(ragged, None, "i", "Interchange").unwrap().forecast().unwrap_err();
    assert!(refusal.message.contains("cannot go outside"), "{refusal:?}");
}

/// The menu never evaluates the lines that it writes, so this does.
#[test]
fn every_forecast_comes_true() {
    let later = "knl = lp.split_iname(knl, 'i', 4)\nknl = lp.prioritize_loops(knl, 'j, i_inner')";
    let other =
        "other = lp.make_kernel('{[i]: 1 <= i < n}', 'z[i] = i')\nknl = lp.fuse_kernels([knl, other])";
    let cases = [
        (script(CARRIED) + later, 0),
        (script("for i; <> t = x[i]; y[i] = t; end") + other, 0),
        (script("<> t[i] = 2*x[i]; y[j] = t[n - j]"), 0),
        (script(FREE) + "knl = lp.prioritize_loops(knl, 'j, i')", 1),
        (script(FREE) + "knl = lp.split_iname(knl, 'j', 4, inner_tag='vec')", 1),
    ];
    for (source, step) in cases {
        let document = Document::new(&source);
        for (_, menu) in menus(&document, Some(step), Knobs::default()) {
            for proposal in menu.proposals(&document).unwrap() {
                let Ok(Insertion { lines, edit }) = &proposal.insertion else { continue };
                let edited = edit.apply(&source);
                let report = document.edited(&edited).verdicts();
                let mut errors = report.diagnostics.iter().filter(|found| found.is_error());
                let Forecast { judgement, later_error } = match menu.forecast(&document, &proposal) {
                    Ok(forecast) => forecast,
                    Err(refusal) => {
                        assert_ne!(refusal.cause, Cause::Incomplete, "{edited}");
                        assert!(errors.any(|error| error.message == refusal.message), "{edited}{refusal:?}");
                        continue;
                    }
                };
                let told = |it: &Judgement| (it.verdict, it.repaired, it.explanation.clone());
                assert!(
                    report.steps[step + 1..][..lines.len()].iter().any(|it| told(it) == told(&judgement)),
                    "{edited}"
                );
                let end = edited.find(lines.last().unwrap()).unwrap() + lines.last().unwrap().len();
                let later = errors.find(|error| error.span.start as usize > end);
                assert_eq!(
                    later.map(|it| &it.message),
                    later_error.as_ref().map(|it| &it.message),
                    "{edited}"
                );
            }
        }
    }
}

#[test]
fn hardware_axes_are_those_that_a_person_would_pick() {
    let axes = |statements: &str, clicks: &str| {
        let tree = tree(&after_clicks(&script(statements), &clicks.replace(" / ", "\n")));
        let tagged = tree.body.iter().flat_map(descendants).filter_map(|node| match &node.kind {
            NodeKind::Loop { iname, tag, simultaneous: true, .. } => Some(format!("{iname}:{tag}")),
            _ => None,
        });
        tagged.collect::<Vec<_>>().join(" ")
    };
    let spread = |statements: &str, inames: &str| {
        let over = |iname: &str| if iname.ends_with("inner") { "work-items" } else { "work-groups" };
        let clicks = inames.split(' ').map(|iname| format!(" / {iname}: Parallelise over {}", over(iname)));
        let tile = if inames.contains('_') { "i: Tile `i, j` by 16" } else { "" };
        axes(statements, &clicks.fold(tile.to_owned(), |all, click| all + &click))
    };
    for order in ["i_outer j_outer i_inner j_inner", "j_inner j_outer i_outer i_inner"] {
        assert_eq!(spread(MATMUL, order), "i_outer:g.1 j_outer:g.0 i_inner:l.1 j_inner:l.0");
    }
    assert_eq!(spread(MATMUL, "i_outer"), "i_outer:g.1");
    assert_eq!(spread("b[i, j, k] = 1", "i j k"), "i:g.2 j:g.1 k:g.0");
    assert_eq!(spread("b[j, i] = 1", "i j"), "j:g.1 i:g.0");
    assert_eq!(spread("y[i] = sum(k, a[i, k])", "i"), "i:g.0");
    assert_eq!(spread("for i; for j; a[i, j] = a[i, j - 1]; end; end", "i"), "i:g.0");
    let deep = "i: Tile `i, j, k` by 16 / i_outer: Parallelise over work-groups / j_outer: Parallelise over work-groups";
    assert_eq!(axes(MATMUL, deep), "i_outer:g.1 j_outer:g.0");
    assert_eq!(axes(FREE, "i: Parallelise over work-groups; axis 0"), "i:g.0");
}

#[test]
fn each_copy_of_a_loop_has_its_own_menu() {
    let source = after_clicks(&script(MATMUL), "i: Tile `i, j, k` by 16");
    let document = Document::new(&source);
    let copies = menus(&document, None, Knobs::default()).into_iter().filter(|(name, _)| name == "j_inner");
    let labels = |(_, menu): (Name, Menu)| {
        let usable = menu.proposals(&document).unwrap().into_iter().filter(|it| it.insertion.is_ok());
        usable.map(|proposal| format!("{} {}", proposal.name, proposal.manner)).collect::<Vec<_>>()
    };
    let copies: Vec<_> = copies.map(labels).collect();
    for line in ["Interchange with `k_inner`", "Unroll and jam by 4"].map(String::from) {
        assert_eq!(
            Vec::from_iter(copies.iter().map(|menu| menu.contains(&line))),
            [false, true, false],
            "{line}"
        );
    }
    let swapped =
        after_clicks(&source, "j_inner: Interchange with `k_inner`\nj_outer: Interchange with `k_outer`");
    assert_eq!(deepest(&swapped), "i_outer k_outer j_outer i_inner k_inner j_inner");
}

#[test]
fn a_peeled_iteration_stands_beside_its_loop() {
    let peeled =
        |clicks| outline(&tree(&after_clicks(&script("y[i] = x[i - 1] + i"), clicks)).body[0].children, 0);
    let body = " y[i] = x[i - 1] + i";
    assert_eq!(peeled("i: Peel the first iteration"), ["i = 1", body, "2 <= i < n []", body]);
    assert_eq!(
        peeled("i: Peel the first iteration\ni: Peel the last iteration\ni: Peel the first iteration"),
        ["1 <= i < 3", body, "3 <= i < n - 1 []", body, "i = n - 1", body]
    );
}

#[test]
fn clicks_mend_the_illegal_examples_before_and_after_their_step() {
    let interchange = include_str!("../../../../../examples/wrong_interchange.py");
    let fusion = include_str!("../../../../../examples/wrong_fusion.py");
    assert!(has_errors(interchange) && has_errors(fusion));
    for (source, step, line) in [
        (interchange, 0, "i: Skew `j` by `i`"),
        (interchange, 1, "i: Skew `j` by `i`"),
        (interchange, 1, "j: Skew `j` by `i`"),
        (fusion, 0, "j: Shift by 1"),
    ] {
        let mended = click(source, Some(step), line).source;
        assert!(!has_errors(&mended), "{mended}");
    }
}

#[test]
fn a_step_in_the_middle_leaves_later_lines_their_inames() {
    let kernel =
        "knl = lp.make_kernel('{[i, j, p]: 0 <= i, p < n and 0 <= j < 64}', ['b[i, j] = 1', 'c[p] = 2'])\n";
    let split =
        "for x in 'ij':\n    knl = lp.split_iname(knl, x, 2)\nknl = lp.tag_inames(knl, 'i_inner:unr')";
    for (later, line) in [
        (split, "i: Strip-mine by 16"),
        (split, "i: Tile `i, j` by 16"),
        (split, "i: Skew `i` by `j`"),
        (split, "i: Reverse"),
        (split, "i: Unroll by 4"),
        (split, "i: Peel the last iteration"),
        ("knl = lp.tag_inames(knl, 'p:for')", "i: Fuse with `p`"),
        ("knl = lp.tag_inames(knl, 'j:for')", "i: Collapse with `j`"),
    ] {
        let edit = click(&format!("{kernel}{later}"), Some(0), line);
        assert_eq!(edit.forecast().unwrap().later_error, None, "{}", edit.source);
    }
    let unneeded = click(&format!("{kernel}{split}"), Some(0), "p: Strip-mine by 16");
    assert_eq!(unneeded.proposal.insertion.unwrap().lines, [r#"knl = lp.split_iname(knl, "p", 16)"#]);
}

#[test]
fn a_pad_removes_the_conflicts_and_then_shows_as_done() {
    let example = include_str!("../../../../../examples/transpose.py");
    let padded = after_clicks(example, "a_fetch: Pad rows from 32 to 33");
    assert_eq!(tree(&padded).arrays.last().unwrap().layout, "padded to [32, 33]");
    assert!(tree(example).arrays.iter().all(|array| array.layout.is_empty()));
    assert!(propose(&padded, None, "a_fetch", "Pad").unwrap_err().contains("no bank conflicts"));

    let small = "i: Parallelise in groups of 16\nj: Parallelise in groups of 16\n\
                 a: Stage in local memory over `i_inner, j_inner`\n\
                 a_fetch: Pad rows from 16 to 18, which leaves some conflicts\na: Pad rows to a multiple of 16";
    let eased = after_clicks(&script("b[i, j] = a[j, i]").replace("1 <=", "0 <="), small);
    assert!(propose(&eased, None, "a_fetch", "Pad").unwrap_err().starts_with("No pad"));
    assert!(propose(&eased, None, "a", "Pad").unwrap_err().contains("already"));
}

#[test]
fn in_a_lesson_lines_go_below_the_given_code() {
    let lesson = include_str!("../../../../../lessons/01-iteration-space.py").to_owned() + "# Good luck.\n";
    let clicked = after_clicks(&lesson, "i: Interchange with `j`");
    assert_eq!(clicked, format!("{lesson}knl = lp.prioritize_loops(knl, \"j, i\")\n"));
    assert!(propose(&clicked, Some(1), "i", "Reverse").unwrap().source.starts_with(&lesson));
    assert!(propose(&clicked, Some(0), "i", "Reverse").unwrap_err().contains("the lesson gives this step"));
}
