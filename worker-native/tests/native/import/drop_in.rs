//! The C of an imported function replaces that function.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use loopscope::backend::Backend;
use loopscope_core::{Document, Import, Language, SourceText, Target};

use crate::{finish, has, loopscope, repository};

const STRICT: [&str; 6] = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wno-vla-parameter"];
const SHIFT: &str = "knl = ls.parse_c('''void shift(int n, int m, float a[n][m], float b[n][m]) {
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) b[i][j] = a[i][j] + 1; }''')\n";

/// Writes the C of each function to a file of its own, if that can replace it.
pub fn replacements(text: &str, names: &[&str], folder: &Path) -> Vec<Option<PathBuf>> {
    let write = |name: &&str| {
        let import = Import { function: Some((*name).to_owned()), ..Language::C.into() };
        let document = Document::of(&SourceText { text: text.to_owned(), import: Some(import) });
        let code = document.last_step().and_then(|last| document.generate(last, Target::C)).unwrap();
        let path = folder.join(format!("{name}.c"));
        fs::write(&path, &code.text).unwrap();
        code.text.contains("as the original").then_some(path)
    };
    names.iter().map(write).collect()
}

fn cc(folder: &Path) -> Command {
    let mut command = Command::new("cc");
    command.current_dir(folder);
    command
}

#[test]
fn a_program_prints_the_same_with_its_functions_replaced() {
    if !has(Backend::C) {
        return;
    }
    let (source, folder) = (repository().join("tests/import/drop_in.c"), tempfile::tempdir().unwrap());
    let (text, folder) = (fs::read_to_string(&source).unwrap(), folder.path());
    let declared = text.lines().filter(|line| line.ends_with(");") && !line.starts_with(' '));
    let names: Vec<&str> = declared.filter_map(|line| line.split('(').next()?.rsplit(' ').next()).collect();
    let files = Vec::from_iter(replacements(&text, &names, folder).into_iter().flatten());
    assert_eq!(files.len(), 7);
    let printed = |command: &mut Command| {
        finish(command.arg(&source).args(["-o", "program"]), "").with_status(0);
        finish(&mut Command::new(folder.join("program")), "").with_status(0).out
    };
    let want = printed(&mut cc(folder));
    // Each compiles alone, and also among the declarations and macros of the user's file.
    finish(cc(folder).args(STRICT).arg("-fsyntax-only").args(&files), "").with_status(0);
    let pasted = ["-DREPLACED", "-DDECLARATIONS", "-fopenmp", "-c", "-include"];
    finish(cc(folder).args(STRICT).args(pasted).arg(&source).args(&files), "").with_status(0);
    let objects = files.iter().map(|file| file.with_extension("o"));
    assert_eq!(printed(cc(folder).args(["-DREPLACED", "-fopenmp"]).args(objects)), want);
}

#[test]
fn steps_keep_the_heading_and_their_assumptions_are_asserted() {
    let steps = "knl = lp.fix_parameters(knl, m=8)\nknl = lp.assume(knl, 'n mod 4 = 0')\n\
                 knl = lp.split_iname(knl, 'i', 4, outer_tag='g.0', inner_tag='unr')";
    loopscope("gen - --target c", &format!("{SHIFT}{steps}"))
        .with_status(0)
        .says("void shift(int n, int m, float a[n][m], float b[n][m]) {")
        .says("assert(m == 8);")
        .says("assert(n % 4 == 0);");
    loopscope("gen - --target c", &format!("{SHIFT}knl = knl.copy(name='faster')"))
        .says("void faster(int n, int m,");
}

#[test]
fn a_note_says_why_a_heading_is_lost() {
    let fill = "for (int i = 0; i < n; i++)";
    for (source, why) in [
        (format!("void f(int n, int **a) {{ {fill} a[i][0] = i; }}"), "rows of `a` have no one known length"),
        (
            format!("struct p {{ int x; }}; void f(int n, struct p *a) {{ {fill} a[i].x = i; }}"),
            "field of a struct",
        ),
        (format!("void f(int n, int *a) {{ static int k; {fill} a[i] = k++; }}"), "`k` keeps its value"),
        (format!("int *p; void f(int n) {{ {fill} *p++ = i; }}"), "sets the pointer `p`"),
        (
            "int i; void f(int n, int *a) { for (i = 0; i < n && a[i]; i++) a[i] = 1; }".into(),
            "the global `i`",
        ),
        (
            "void f(int n, int *a) { extern long i; for (i = 0; i < n; i++) a[i] = 1; }".into(),
            "the global `i`",
        ),
        (
            format!(
                "knl = ls.parse_c('void f(int n, float s, float *a) {{ {fill} a[i] = s; }}')\n\
                 knl = lp.fix_parameters(knl, s=2.0)"
            ),
            "fixed or removed the argument `s`",
        ),
        (format!("int *f(int n, int *a) {{ {fill} a[i] = i; return a; }}"), "returns no plain number"),
        (format!("void f(int n, int *a) {{ int s = 0; {fill} s += a[i]; printf(\"%d\", s); }}"), "it prints"),
        (
            format!(
                "void f(int n, int *a) {{\n#pragma scop\n{fill} a[i] = i;\n#pragma endscop\na[0] = 1; }}"
            ),
            "only a part",
        ),
        (
            format!(
                "void f(int n, int *a) {{ if (n > 3) {{\n#pragma scop\n{fill} a[i] = i;\n#pragma endscop\n}} }}"
            ),
            "only a part",
        ),
        (format!("void f(int n, DATA_TYPE *a) {{ {fill} a[i] = i; }}"), "type of `a` is not known"),
        (format!("{SHIFT}knl = lp.tag_array_axes(knl, 'a', 'f,f')"), "changed the argument `a`"),
        (format!("{SHIFT}knl = lp.rename_argument(knl, 'b', 'c')"), "changed the argument `c`"),
    ] {
        let finished = loopscope("gen - --target c", &source).with_status(0).says("cannot replace").says(why);
        assert!(!finished.out.contains("as the original"), "{source}");
    }
}
