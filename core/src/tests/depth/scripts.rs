//! The deepest script of each kind that the limits admit, and some that get far before they are refused.

const SINE: (&str, &str) = ("sin(", ")");
const SPLIT: &str = "knl = lp.split_iname(knl, 'i', 2)\n";

fn joined(count: usize, between: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(between)
}

fn wrapped(times: usize, (open, close): (&str, &str), core: &str) -> String {
    format!("{}{core}{}", open.repeat(times), close.repeat(times))
}

fn kernel(domain: &str, statements: &str) -> String {
    format!("knl = lp.make_kernel('{domain}', \"\"\"{statements}\"\"\")\n")
}

fn over_i(statements: &str) -> String {
    kernel("{[i]: 0 <= i < 2}", statements)
}

/// Rules that put `wrap` so many times around `core`, which brackets alone cannot. `deep(i)` is the result.
fn rules(times: usize, wrap: (&str, &str), core: &str) -> String {
    let rule = |k| format!("r{}(i) := {}", k + 1, wrapped(14, wrap, &format!("r{k}(i)")));
    let (count, rest) = (times / 14, times % 14);
    let last = wrapped(rest, wrap, &format!("r{count}(i)"));
    format!("r0(i) := {core}\n{}\ndeep(i) := {last}\n", joined(count, "\n", rule))
}

fn nested(times: usize, wrap: (&str, &str), core: &str) -> String {
    over_i(&format!("{}y[i] = deep(i)", rules(times, wrap, core))) + SPLIT
}

/// Nested subscripts, whose levels a step doubles by adding an offset to each.
fn doubled(levels: usize) -> String {
    let statement = format!("{}y[i] = deep(i) + j[i]", rules(levels, ("k[", "]"), "i"));
    format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < 2}}', '''{statement}''', [lp.GlobalArg('j, k', np.int32, shape=(4,)), ...])\n\
         knl = lp.concatenate_arrays(lp.expand_subst(knl), ['j', 'k'], 'jk')"
    )
}

/// Runs `code` as deep inside calls and blocks as Python may go.
fn at_the_bottom(calls: usize, code: &str) -> String {
    format!(
        "def f(n):\n  if n: return f(n - 1)\n  {}\n  return knl\nknl = f({calls})\n",
        code.trim_end().replace("\nknl", "\n  knl")
    )
}

/// Loops and conditions around one statement.
fn in_a_nest(loops: usize, conditions: usize, rules: &str, value: &str) -> String {
    let inames = joined(loops, ", ", |k| format!("i{k}"));
    let tests = joined(conditions, ":", |k| format!("c[{k}] < 9"));
    let statement = format!("{rules}y[0] = {value} {{inames={}, if={tests}}}", inames.replace(", ", ":"));
    kernel(&format!("{{[{inames}]: 0 <= {inames} < 1}}"), &statement)
}

/// An index that passes through temporaries, each of which is computed from the one before.
fn temporaries(count: usize) -> String {
    let chain = joined(count, "\n", |k| format!("<> t{} = t{k} + 0", k + 1));
    over_i(&format!("for i\n<> t0 = k[i]\n{chain}\ny[i] = x[t{count}]\nend")) + SPLIT
}

fn callees(count: usize) -> String {
    format!(
        "def callee(k, value): return lp.make_function('{{:}}', f'y = {{value}}', name=f'f{{k}}')\n\
         called = [callee(0, 'x + 1')] + [callee(k + 1, f'f{{k}}(x)') for k in range({count})]\n\
         {}knl = lp.merge([knl] + called)",
        over_i(&format!("y[i] = f{count}(x[i])"))
    )
}

pub fn admitted() -> Vec<(&'static str, String)> {
    let simple = over_i("y[i] = i");
    let split_by = |code: String| format!("{code}\n{simple}knl = lp.split_iname(knl, 'i', x)");
    let blocks = joined(32, "", |depth| format!("{}for _ in [0]:\n", " ".repeat(depth))) + &" ".repeat(32);
    vec![
        ("brackets in blocks", split_by(format!("{blocks}x = {}", wrapped(32, ("abs(", ")"), "2")))),
        (
            "f-strings",
            split_by(format!(
                "x = int({})",
                wrapped(4, (&format!("f'{{{}", "(".repeat(6)), &format!("{}}}'", ")".repeat(6))), "2")
            )),
        ),
        ("comprehensions", split_by(format!("x = {}", wrapped(15, ("sum([", " for _ in [0]])"), "2")))),
        ("operators", split_by(format!("x = 2{}", "**1".repeat(118)))),
        ("branches", split_by(format!("if 0: pass\n{}else: x = 2", "elif 0: pass\n".repeat(5000)))),
        ("collections", split_by("a = []\nfor _ in range(15000): a = [a]\nx = 2".into())),
        (
            "closures",
            split_by("def g(f): return lambda: f\nh = 0\nfor _ in range(10000): h = g(h)\nx = 2".into()),
        ),
        ("calls", at_the_bottom(37, &nested(345, SINE, "x[i]"))),
        ("sum", over_i(&format!("y[i] = x[i]{}", " + x[i]".repeat(298))) + SPLIT),
        ("choices", nested(345, ("(0 if x[i] > 2 else ", ")"), "x[i]")),
        ("logic", nested(345, ("(x[i] and ", ")"), "x[i]")),
        ("complex", nested(345, ("(1j + ", ")"), "x[i]")),
        ("conversions", nested(185, ("float32(not ", ")"), "x[i]")),
        ("remainders", nested(345, ("(", " % m)"), "k[i]")),
        ("quotients", over_i(&format!("y[i] = x[i{}]", " // 2".repeat(298))) + SPLIT),
        (
            "rules",
            over_i(&format!(
                "r0(i) := x[i]\n{}\ny[i] = r390(i)",
                joined(390, "\n", |k| format!("r{}(i) := r{k}(i)", k + 1))
            )) + SPLIT,
        ),
        (
            "domain",
            kernel(
                &format!("{{[i]: 0 <= i < 2{}}}", joined(300, "", |k| format!(" and i < {}", k + 3))),
                "y[i] = i",
            ) + SPLIT,
        ),
        (
            "match",
            format!(
                "{simple}knl = lp.split_iname(knl, 'i', 2, within='{}writes:y{}')",
                "not ".repeat(600),
                " or id:a".repeat(300)
            ),
        ),
        ("blocks", over_i(&wrapped(32, ("if x[i] < 9\n", "\nend"), "y[i] = i")) + SPLIT),
        ("nest", in_a_nest(48, 64, &rules(345, SINE, "x[i]"), "deep(i0)")),
        ("steps", format!("{simple}for _ in range(499): knl = lp.assume(knl, '1 > 0')")),
        ("callees", callees(240)),
        ("temporaries", temporaries(998)),
        (
            "copies",
            over_i("y[i] = x[i]")
                + "name = 'x'\nfor k in range(240):\n  knl = lp.add_prefetch(knl, name, [], temporary_name=f'c{k}')\n  name = f'c{k}'",
        ),
        (
            "splits",
            over_i("y[i] = x[i]")
                + "name = 'i'\nfor k in range(30):\n  knl = lp.split_iname(knl, name, 2, outer_iname=f'o{k}')\n  name = f'o{k}'",
        ),
    ]
}

pub fn refused() -> Vec<(&'static str, String)> {
    let using = |code: String| format!("x = {code}\n{}knl = lp.split_iname(knl, 'i', x)", over_i("y[i] = i"));
    vec![
        ("Python's signs", using("-".repeat(100_000) + "1")),
        ("Python's powers", using("1**".repeat(50_000) + "1")),
        ("Python's lambdas", using("lambda: ".repeat(30_000) + "1")),
        ("Python's choices", using("1 if 0 else ".repeat(20_000) + "1")),
        ("Python's calls", using("f".to_owned() + &"()".repeat(100_000))),
        ("Python's rows in brackets", using(wrapped(32, (&format!("{}(", "-".repeat(119)), ")"), "1"))),
        ("signs", over_i(&format!("y[i] = {}i", "-".repeat(1990)))),
        (
            "signs in brackets",
            over_i(&format!("y[i] = {}", wrapped(24, (&format!("{}(", "-".repeat(1990)), ")"), "i"))),
        ),
        ("powers", over_i(&format!("y[i] = {}i", "i**".repeat(990)))),
        ("choices in a row", over_i(&format!("y[i] = {}i", "i if i else ".repeat(990)))),
        (
            "signs in a domain",
            kernel(
                &format!("{{[i]: 0 <= i < {}}}", wrapped(24, (&format!("{}(", "-".repeat(1990)), ")"), "2")),
                "y[i] = i",
            ),
        ),
        (
            "attributes",
            over_i(&format!("y[i] = {}", wrapped(24, ("(", &format!("){}", ".a".repeat(990))), "i"))),
        ),
        ("over 600 levels", doubled(310)),
        ("600 levels, and over 1500 in a run", doubled(295)),
        ("a rule that uses itself", over_i("f(i) := f(i) + 1\ny[i] = f(i)")),
    ]
}

/// C that imports.
pub fn nests_of_c() -> Vec<(&'static str, String)> {
    let each = |statement: String| format!("for (i = 0; i < 2; i++) {statement}");
    vec![
        (
            "C's conditions",
            each(format!(
                "{}y[i] = {};",
                "if (i < 2) ".repeat(30),
                wrapped(23, ("(", ")"), &("i + ".repeat(100) + "i"))
            )),
        ),
        ("C's brackets", each(format!("y[i] = {};", wrapped(250, ("(", ")"), "i")))),
        ("C's casts", each(format!("y[i] = {}i;", "(int)".repeat(250)))),
        ("C's blocks", each(wrapped(250, ("{", "}"), "y[i] = 1;"))),
        ("C's choices", each(format!("y[i] = {}1;", "i ? 0 : ".repeat(99)))),
        ("C's nested choices", each(format!("y[i] = {};", wrapped(31, ("i ? ", " : 0"), "1")))),
    ]
}
