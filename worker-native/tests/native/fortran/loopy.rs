//! `parse_fortran` and `!$loopy` blocks. The names, bounds and ids that are expected are those of loopy 2025.2.

use crate::loopscope;

const STAGES: &str = "subroutine stages(out, a, n)
  implicit none
  KIND a, t, out(0:n)
  integer n, i
  !$loopy begin tagged: fill
  do i = 3, n
    t = a
    out(i - 1) = t
  end do
  !$loopy end tagged: fill
  !$loopy begin tagged: scale
  do i = 0, n
    if (out(i) > 0) out(i) = out(i)*FACTOR
  end do
  !$loopy end tagged: scale
end
";

fn with_block(source: &str, lines: &str) -> String {
    let block: String = lines.lines().map(|line| format!("! {}\n", line.trim())).collect();
    format!("{source}!$loopy begin\n!\n{block}!$loopy end\n")
}

#[test]
fn a_block_transforms_by_loopys_names() {
    let block = r#"knl = lp.parse_fortran(lp.c_preprocess(SOURCE, ["KIND real*8", "FACTOR 4.0"]), FILENAME)
        knl = lp.assignment_to_subst(knl, "t")
        knl = lp.add_barrier(knl, "tag:fill", "tag:scale", "between")
        knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.0", within="id:insn1")
        knl = lp.split_iname(knl, "i_1", 8, outer_tag="g.0", inner_tag="l.0")
        RESULT = knl"#;
    for result in ["RESULT = knl", "RESULT = [knl]"] {
        let source = with_block(STAGES, &block.replace("RESULT = knl", result));
        let report = loopscope("check - --json", &source).with_status(0).json();
        let steps = report["steps"].as_array().unwrap();
        assert_eq!(
            (steps.len(), &steps[4]["verdict"], &steps[4]["line"]),
            (5, &"preserves".into(), &23.into())
        );
        loopscope("gen - --target opencl", &source).with_status(0).says("out[8 * gid0 + lid0 + 2] = a");
    }
}

#[test]
fn a_witness_points_at_the_fortran() {
    let source = "subroutine sweep(n, a)\nreal a(n)\ndo i = 2, n\na(i) = a(i-1)\nend do\nend\n";
    let source = with_block(source, r#"RESULT = lp.tag_inames(lp.parse_fortran(SOURCE), {"i": "g.0"})"#);
    let report = loopscope("check - --json", &source).with_status(1).json();
    let step = &report["steps"][1];
    assert_eq!((&step["verdict"], &step["line"]), (&"changes".into(), &9.into()));
    assert_eq!(step["witness"]["accesses"][0]["line"], 4);
}

#[test]
fn a_block_sees_its_context_and_must_give_a_result() {
    let source =
        "%%transformed_fortran_kernel\nsubroutine fill(a)\nreal a(64)\ndo i = 1, 64\na(i) = 1\nend do\nend\n";
    let split = with_block(source, r#"RESULT = lp.split_iname(lp.parse_fortran(SOURCE), name, amount)"#);
    let script = format!(
        "knl = lp.parse_transformed_fortran('''{split}''', transform_code_context={{'amount': 16}}, pre_transform_code='name = \"i\"')"
    );
    loopscope("gen - --target c", &script).with_status(0).says("i_inner < 16");
    loopscope("check -", &with_block(source, "knl = lp.parse_fortran(SOURCE)"))
        .with_status(1)
        .says("`RESULT`");
    loopscope("check -", &split.replace("!$loopy end", "")).with_status(1).says("no `!$loopy end`");
}

#[test]
fn subroutines_are_the_kernels_of_one_unit() {
    let script = r#"unit = lp.parse_fortran("""
        subroutine twice(n, a)
          real*8 a(n)
          do i = 1, n
            a(i) = 2*a(i)
          end do
        end
        subroutine cross(n, a, k)
          real*8 a(n,n)
          call twice(n, a(1:n,k))
          call twice(n, a(k,:))
        end
        """)
unit = unit.with_kernel(lp.split_iname(unit["twice"], "i", 4))
knl = lp.inline_callable_kernel(unit, "twice")
knl = lp.tag_inames(knl, {"twic_i_inner": "unr"})"#;
    loopscope("check -", script).with_status(0);
    loopscope("run - --backend interp --param n=5 --param k=2", script).with_status(0).says("Match");
    // A callee that takes fewer elements than are passed cannot be a kernel of its own.
    let shorter = script.replace("twice(n, a(", "twice(n - 1, a(");
    loopscope("check -", &shorter).with_status(1).says("no kernel `twice`");
}
