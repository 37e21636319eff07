//! Input just past each limit of `docs/limits.md`. It must be refused by name within 5 s of processor time and
//! 2 GiB, which the shell enforces.

#![cfg(target_os = "linux")]

use std::process::Command;

use loopscope_core::link::{self, Link};

use crate::{Finished, finish};

fn confined(arguments: &str, input: &str) -> Finished {
    confined_to(5, arguments, input)
}

pub fn confined_to(seconds: u32, arguments: &str, input: &str) -> Finished {
    let mut shell = Command::new("sh");
    let line = format!(r#"ulimit -t {seconds} && ulimit -v 2097152 && exec "$0" "$@""#);
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_loopscope")]);
    finish(shell.args(shlex::split(arguments).unwrap()), input)
}

fn are_refused(arguments: &str, inputs: &[(String, &str)]) {
    let mut faults = String::new();
    for (input, words) in inputs {
        let Finished { status, out, err } = confined(arguments, input);
        if !matches!(status, 1 | 3) || !(err.contains(words) || out.contains(words)) {
            faults += &format!("\nno {words:?} for {input:.80}\nstatus {status}: {out:.300}{err:.300}");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

fn kernel(domain: &str, statements: &str) -> String {
    format!("knl = lp.make_kernel('{domain}', \"\"\"{statements}\"\"\")\n")
}

fn over_i(statements: &str) -> String {
    kernel("{[i]: 0 <= i < n}", statements)
}

fn joined(count: usize, between: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(between)
}

/// A script in which `x` has to be known.
fn using_x(code: &str) -> String {
    format!("{code}\n{}knl = lp.split_iname(knl, 'i', x)", over_i("y[i] = i"))
}

fn nest(depth: usize) -> String {
    let inames = joined(depth, ", ", |k| format!("i{k}"));
    kernel(&format!("{{[{inames}]: 0 <= {inames} < 2}}"), &format!("y[0] = {}", inames.replace(',', " +")))
}

#[test]
fn python() {
    let indented: String = (0..33).map(|depth| format!("{}if 1:\n", " ".repeat(depth))).collect();
    are_refused(
        "check -",
        &[
            ("#".repeat(256 * 1024 + 1), "256 KiB"),
            (using_x("x = len('a' * (256*1024 + 1))"), "256 KiB"),
            (using_x(&format!("x = {}1{}", "(".repeat(33), ")".repeat(33))), "32"),
            (using_x(&format!("{indented}{}x = 1", " ".repeat(33))), "32"),
            (using_x(&format!("x = {}1", "1 + ".repeat(121))), "120"),
            (using_x("def f(n): return f(n - 1) if n else 1\nx = f(160)"), "160"),
            (using_x("x = len([0] * 65537)"), "65536"),
            (using_x("x = 0\nwhile True: x += 1"), "runs too long"),
            (over_i("y[i] = i") + "for _ in range(500): knl = lp.assume(knl, 'n > 0')", "500 steps"),
            (using_x("x = np.dtype([(f'f{k}', np.float64) for k in range(513)]).itemsize"), "4096"),
        ],
    );
}

#[test]
fn kernel_text() {
    let rules = joined(16, "\n", |k| format!("r{}(x) := r{k}(x) * r{k}(x + 1)", k + 1));
    let alternatives = joined(65, " or ", |k| format!("i = {}", 2 * k));
    let bracket = |inside: String| format!("({inside})");
    let terms = joined(101, "+", |_| bracket(joined(50, "+", |_| "i".to_owned())));
    are_refused(
        "check -",
        &[
            (over_i(&format!("y[i] = {}", "a".repeat(50_000))), "50000"),
            (over_i(&format!("y[i] = {}1{}", "(".repeat(33), ")".repeat(33))), "32"),
            (over_i(&format!("y[i] = {terms}")), "has over 10000 terms\n"),
            (over_i(&format!("y[i] = {}i", "i + ".repeat(300))), "has over 300 levels"),
            (over_i(&format!("r0(x) := a[x]\n{rules}\ny[i] = r16(i)")), "20000"),
            (kernel(&format!("{{[i]: {alternatives}}}"), "y[i] = 1"), "64"),
            (over_i(&joined(1001, "\n", |k| format!("y{k}[i] = 1"))), "1000"),
            (
                over_i(&format!("y[i] = 1 {{if={}}}", joined(65, ":", |k| format!("i > {k}")))),
                "64 conditions",
            ),
            (over_i(&format!("y[i] = {}i", "i + ".repeat(1000))), "2000 operands"),
            (over_i(&format!("{}[i] = 1", "y".repeat(1001))), "1000 characters"),
            (nest(257), "256"),
            (nest(49), "48"),
            (
                over_i(&format!(
                    "if i > 0\ny[i] = 0\n{}\nend",
                    joined(65, "\n", |k| format!("elif i == {k}"))
                )),
                "64",
            ),
        ],
    );
}

#[test]
fn generated_code() {
    let fixed = |length: u32, statements, tag| {
        kernel(&format!("{{[i, j]: 0 <= i, j < {length}}}"), statements)
            + &format!("knl = lp.tag_inames(knl, '{tag}')")
    };
    let private = "\nknl = lp.set_temporary_address_space(knl, 't', 'private')";
    are_refused(
        "gen - --target opencl",
        &[
            (fixed(2_000_001, "y[i] = i", "i:unr"), "unroll"),
            (fixed(1415, "y[i, j] = i", "i:unr, j:unr"), "unroll"),
            (fixed(65_537, "y[i] = i", "i:l.0"), "65536"),
            (fixed(524_289, "<> t[i] = i\ny[j] = t[j]", "i:for") + private, "2 MiB"),
        ],
    );
}

#[test]
fn runs() {
    let square = |statements| kernel("{[i, j]: 0 <= i, j < n}", statements);
    let launches = "for i\nfor j\ny[j] = y[j] + i {id=w}\nend\n... gbarrier {dep=w}\nend";
    let host_loop = kernel("{[i, j]: 0 <= i < n and 0 <= j < 2}", launches);
    are_refused("run - --backend interp --param n=46341", &[(square("y[i, j] = 1"), "int32")]);
    are_refused("run - --backend c --param n=32769", &[(square("y[i, j] = x[i, j]"), "GiB")]);
    are_refused("run - --backend interp --param n=63246", &[(square("y[i] = y[i] + j"), "operations")]);
    are_refused("run - --backend c --param n=200001", &[(host_loop, "200000")]);
    are_refused("gen - --target c --standalone --param n=1048577", &[(over_i("y[i] = i"), "4 MiB")]);
}

#[test]
fn c_code() {
    are_refused(
        "import -",
        &[
            (format!("{}y[0] = 1;", "if (n > 0) ".repeat(257)), "256"),
            (format!("y[0] = {}1{};", "(".repeat(257), ")".repeat(257)), "256"),
            (format!("y[0] = {}1;", "x + ".repeat(257)), "256"),
            ("#include <math.h>\n".repeat(1001), "1000"),
        ],
    );
}

#[test]
fn a_link() {
    let address = link::url("", &Link { source: " ".repeat(2 << 20), ..Link::default() });
    confined(&format!("check '{address}'"), "").with_status(1).says("2 MiB");
}

#[test]
fn a_script_ten_times_the_usual_size_is_within_the_limits() {
    let script = std::fs::read_to_string(crate::repository().join("bench/large.py")).unwrap();
    let code = confined("gen - --target opencl --step 101", &script).with_status(0).out;
    assert!(code.matches(" = ").count() >= 200, "{code}");
}
