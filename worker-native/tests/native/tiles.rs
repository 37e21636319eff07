//! Tiles of `ilp` and `vec` loops in C and WebAssembly. Whatever order a script asks for, the code must give the bits
//! that the interpreter gives for that script. `SEED` and `CASES` set the first seed and the count.

use base::random::Random;
use loopscope::backend::{Backend, Runner};
use loopscope_core::host::{Request, Run};
use loopscope_core::{Document, Target};

use crate::has;

/// Statements in `i`, `j` and `k` whose lanes along `j` may run at once.
const STATEMENTS: [&str; 28] = [
    "c[i, j] = c[i, j] + 3*a[i, k]*b[k, j]",
    "c[i, j] = c[i, j] - a[i, k]*b[j, k]",
    "c[i, j] = c[i, j] + a[i + 1, k]*b[i, j + k] + b[k, s - 1 - j]",
    "d[i, j] = d[i, j] + c[i, j]*b[k, j]",
    "d[j, i] = d[j, i] + a[i, k]*b[k, j]",
    "d[i, j] = a[i, k] + j - k",
    "c[0, j] = c[0, j] + a[i, k]*b[k, j]",
    "c[k, j] = c[k, j] + a[i, k]*d[i, j]",
    "c[i + 1, j] = c[i, j] + c[i + 1, j] - b[k, j]",
    "c[i, j] = c[i, j] - a[i, k]*c[k, j]",
    "c[i, j] = max(b[j, k], c[i, j] if a[j, i] > 0 else j)",
    "c[i, j] = max(c[i, j], min(a[i, k], b[k, j]))",
    "c[i, j] = c[i, j] if c[i, j] < a[i, k] + b[k, j] else a[i, k] + b[k, j]",
    "d[i, j] = d[i, j] + (b[k, j] if b[k, j] > a[i, j] and not e[i, j] > 2 or j == k else -a[i, j])",
    "d[i, j] = d[i, j] + (b[k, j - 1] if j > 0 else a[i, k])",
    "d[i, j] = d[i, j] + (b[k - 1, j] if k > 0 else a[i, j]**2)",
    "d[i, j] = d[i, j] + abs(b[k, j]) + e[i, j]",
    "e[i, j] = e[i, j]*1103515245 + (e[i, j] >> 3) + (e[i, j] ^ k) + j",
    "d[i, j] = d[i, j] + b[k, e[i, j] % s]",
    "d[i, j] = d[i, j] + b[k, j] {if=a[i, j] > b[i, k]}",
    "c[i, j] = a[i, k] + b[k, j] {if=a[i, k] + b[k, j] < c[i, j]}",
    "c[i, j] = c[i, j] + a[i, k]*b[k, j] {if=not (n < 3 or l < 2)}",
    "d[i, j] = d[i, j] + sqrt(abs(1.0*b[k, j]))",
    "<> t = a[i, k] - b[k, j]\nd[i, j] = d[i, j] + t*t",
    "<> t = b[k, j]\nt = a[i, k] {if=t < a[i, k]}\nc[i, j] = c[i, j] + t",
    "<> t = b[k, j]\nc[i, j] = c[i, j] + (t if a[i, j] > b[k, j] else 1)",
    "d[i, j] = b[k, j]\nc[i, j] = c[i, j] + d[i, j]",
    "c[i, j] = c[i, j] + b[k, j] {if=a[i, k] > b[i, k]}",
];

/// Those whose lanes along `j` may not.
const RECURRENCES: [&str; 4] = [
    "c[i, j] = c[i, j] - c[i, k]*b[k, j]",
    "d[i, 0] = d[i, 0] + a[i, j]*b[k, j]",
    "c[i + j, 0] = c[i + j, 0] + a[i, k]",
    "c[i + 1, j + 1] = c[i, j + 1] + c[i + 1, j] - a[i, k]",
];

const CONDITIONS: [&str; 11] = [
    "j <= i",
    "j > i",
    "k < i",
    "k >= j",
    "k = 0",
    "k >= 2",
    "i >= 1 and j >= 1",
    "i + j + k < n",
    "j < 11",
    "(i + k) mod 2 = 0",
    "(j < 3 or j > k + 4)",
];

const ORDERS: [&str; 6] = [
    "j_outer, i_outer, k, i_inner",
    "i_outer, j_outer, k, i_inner",
    "j_outer, i_outer, k, i_inner",
    "k, i_outer, j_outer, i_inner",
    "i_outer, k, j_outer, i_inner",
    "j_outer, i_outer, i_inner, k",
];

const LAST_STEPS: [&str; 6] = [
    "split_iname(knl, 'k', 2)",
    "split_iname(knl, 'k', 2, inner_tag='unr')",
    "split_iname(knl, 'k', 2, inner_tag='ilp')",
    "split_iname(knl, 'k', 2, slabs=(1, 1))",
    "tag_inames(knl, 'j_outer:g.0')",
    "assume(knl, 'n <= 40')",
];

#[test]
fn random_tiles_keep_every_bit_in_webassembly() {
    run_scripts(Backend::Wasm, 0, 24, 3);
}

#[test]
fn random_tiles_keep_every_bit_in_c() {
    run_scripts(Backend::C, 1, 6, 1);
}

/// Each back end has a `series` of scripts of its own, and runs each at so many `more` sizes than the first.
fn run_scripts(backend: Backend, series: u64, count: u64, more: usize) {
    if !has(backend) {
        return;
    }
    let runner = Runner::open(backend, None, false).unwrap();
    for Random { seed, .. } in Random::cases(count) {
        let random = &mut Random::new(2 * seed + series);
        let (script, [rows, columns]) = random_tiles(random);
        let document = Document::new(&script);
        let mut sizes = vec![[2 * rows + 1, 2 * columns - 1, 3]];
        let mut near = |tile: i64| *random.pick(&[0, 1, tile - 1, tile, tile + 1, 2 * tile + 2]);
        sizes.extend((0..more).map(|_| [near(rows), near(columns), near(3)]));
        for sizes in sizes {
            let context = format!("SEED={seed} at {sizes:?}:\n{script}");
            assert_same_bits(&document, &runner, sizes, &context);
        }
    }
}

fn assert_same_bits(document: &Document, runner: &Runner, [m, n, l]: [i64; 3], context: &str) {
    let sizes = [("m", m), ("n", n), ("l", l), ("s", m + n + l + 2)];
    let params = sizes.into_iter().map(|(name, size)| (name.to_owned(), size as f64)).collect();
    let outcome = Run::new(document, None, &Request { params, seed: 1 }, Default::default())
        .and_then(|run| Ok((run.interpret()?, runner.execute(&run)?)));
    let (wanted, execution) = outcome.unwrap_or_else(|error| panic!("{}\n{context}", error.message));
    assert_eq!(execution.warnings, [""; 0], "{context}");
    assert!(execution.outputs == wanted, "the outputs differ\n{context}");
}

/// A script, with the rows and the columns of its tile.
fn random_tiles(random: &mut Random) -> (String, [i64; 2]) {
    let is_vector = !random.one_in(4);
    let pool =
        if is_vector { STATEMENTS.to_vec() } else { [&STATEMENTS[..], &RECURRENCES, &RECURRENCES].concat() };
    let (mut domains, mut statements, mut fusions) = (Vec::new(), String::new(), String::new());
    for at in 0..*random.pick(&[1, 1, 1, 2, 2, 3]) {
        let condition = if random.one_in(2) { random.pick(&CONDITIONS) } else { "0 <= k" };
        let own = |text: &str| numbered(text, at);
        domains
            .push(own(&format!("{{[i, j, k]: 0 <= i < m and 0 <= j < n and 0 <= k < l and {condition} }}")));
        statements += &own(&format!("for i, j, k\n{}\nend\n", random.pick(&pool)));
        for iname in ["i", "j", "k"].into_iter().filter(|_| at > 0) {
            fusions += &format!("knl = lp.rename_iname(knl, '{iname}{at}', '{iname}', existing_ok=True)\n");
        }
    }
    let dtype = random.pick(&["float32", "float64", "float64", "int32", "int64"]);
    let (rows, lanes) = (
        random.between(1, 3),
        *random.pick(if is_vector { &[2, 4, 8, 8, 16, 6] } else { &[1, 2, 3, 2, 2, 4] }),
    );
    let columns = lanes * random.between(1, if lanes > 8 { 1 } else { 2 });
    let mut script = format!(
        "knl = lp.make_kernel({domains:?}, '''\n{statements}''',
    [lp.GlobalArg('a, b, c, d', np.{dtype}, shape='s, s'), lp.GlobalArg('e', np.int32, shape='s, s'),
     lp.ValueArg('m, n, l, s', np.int32)],
    assumptions='m, n, l >= 0 and s >= m + n + l + 2', seq_dependencies=True)
{fusions}knl = lp.split_iname(knl, 'j', {columns})
knl = lp.split_iname(knl, 'j_inner', {lanes}, outer_iname='j_vector', inner_iname='j_lane')
knl = lp.split_iname(knl, 'i', {rows})
knl = lp.tag_inames(knl, 'i_inner:ilp, j_vector:ilp, j_lane:{}')
knl = lp.prioritize_loops(knl, '{}, j_vector, j_lane')
",
        if is_vector { "vec" } else { "ilp" },
        random.pick(&ORDERS),
    );
    if random.one_in(2) {
        script += &format!("knl = lp.{}\n", random.pick(&LAST_STEPS));
    }
    (script, [rows, columns])
}

/// The text of statement number `at`. It has inames of its own at first, so that it can have a domain of its own.
fn numbered(text: &str, at: usize) -> String {
    let number = |word: &str| match word.trim_end_matches(|it: char| !it.is_alphanumeric()) {
        name @ ("i" | "j" | "k" | "t") if at > 0 => format!("{name}{at}{}", &word[1..]),
        _ => word.to_owned(),
    };
    text.split_inclusive(|it: char| !it.is_alphanumeric()).map(number).collect()
}

/// A product in tiles of 2 rows and 2 vectors.
const PRODUCT: &str = "
knl = lp.make_kernel('{[i, j, k]: 0 <= i < m and 0 <= j < n and 0 <= k < l}', 'c[i, j] = c[i, j] + a[i, k]*b[k, j]')
knl = lp.add_dtypes(knl, {'a, b, c': np.float64})
knl = lp.split_iname(knl, 'j', 16)
knl = lp.split_iname(knl, 'j_inner', 8, outer_iname='j_vector', inner_iname='j_lane', outer_tag='ilp', inner_tag='vec')
knl = lp.split_iname(knl, 'i', 2, inner_tag='ilp')
knl = lp.prioritize_loops(knl, 'j_outer, i_outer, k, i_inner, j_vector, j_lane')
";

fn in_c(script: &str) -> String {
    let document = Document::new(script);
    document.generate(document.last_step().unwrap(), Target::C).unwrap().text
}

/// The bodies of the loops over `k`.
fn inner_loops(code: &str) -> Vec<&str> {
    code.split("++k) {").skip(1).map(|rest| rest.split_once("}\n").unwrap().0).collect()
}

#[test]
fn a_product_accumulates_in_vector_registers_with_no_guard() {
    let code = in_c(PRODUCT);
    let loops = inner_loops(&code);
    assert!(code.contains("f64x8 c_held_0[4]") && code.contains("f64x4 c_held"), "{code}");
    assert_eq!(loops[0].matches("c_held_0[").count(), 4, "{code}");
    assert!(loops.iter().all(|body| !body.contains("if (") && !body.contains("for (")), "{code}");
    // Only the corner, which is one element, is left to the compiler.
    assert_eq!(loops.iter().filter(|body| body.contains(" c[")).count(), 1, "{code}");
}

#[test]
fn an_element_that_another_access_may_touch_stays_in_memory() {
    let code = in_c(&PRODUCT.replace("a[i, k]*b[k, j]'", "a[i, k]*b[k, j]*c[k, j]', assumptions='l <= m'"));
    assert!(!code.contains("c_held"), "{code}");
}

#[test]
fn a_conditional_minimum_is_a_choice_between_vectors() {
    let code = in_c(
        &PRODUCT.replace("c[i, j] + a[i, k]*b[k, j]", "a[i, k] + b[k, j] {if=a[i, k] + b[k, j] < c[i, j]}"),
    );
    assert_eq!(inner_loops(&code)[0].matches("select_f64x8(").count(), 4, "{code}");
    assert!(!inner_loops(&code)[0].contains("&c["), "{code}");
}

#[test]
fn a_macro_takes_a_vector_that_is_built_from_lanes() {
    if !has(Backend::C) {
        return;
    }
    let script = PRODUCT
        .replace("c[i, j] + a[i, k]*b[k, j]'", "max(b[j, k], c[i, j]) + a[i, k] + s'")
        .replace("2, inner", "1, inner");
    let script = script + "knl = lp.add_dtypes(knl, {'s': np.int32})";
    assert!(in_c(&script).contains("max_f64x8(((f64x8){"));
    assert_same_bits(
        &Document::new(&script),
        &Runner::open(Backend::C, None, false).unwrap(),
        [2, 29, 3],
        &script,
    );
}

#[test]
fn a_store_that_may_not_happen_is_not_made_certain() {
    let code = in_c(&PRODUCT.replace("*b[k, j]", "*b[k, j] {if=b[k, j] > 0}"));
    assert!(!code.contains("c_held") && !code.contains("select"), "{code}");
}

#[test]
fn a_test_of_the_sizes_is_made_once() {
    let code = in_c(&PRODUCT.replace("*b[k, j]", "*b[k, j] {if=n*m != 77}"));
    assert!(code.matches("77").count() == 1 && code.contains("c_held"), "{code}");
}

#[test]
fn a_kernel_without_vec_is_plain_c() {
    let code = in_c(&PRODUCT.replace("'vec'", "'ilp'"));
    assert!(code.contains("c_held") && !code.contains("__"), "{code}");
}

#[test]
fn statements_with_different_ranges_share_a_bulk_without_guards() {
    let code = in_c(
        "knl = lp.make_kernel(['{[k]: 0 <= k < n}', '{[j]: 2 <= j < n - 1}'], ['b[k] = a[k]', 'c[j] = 2*a[j]'])
knl = lp.add_dtypes(knl, {'a': np.float32})
knl = lp.rename_iname(knl, 'j', 'k', existing_ok=True)",
    );
    let bulk = inner_loops(&code)[1];
    assert!(bulk.contains("b[k] =") && bulk.contains("c[k] =") && !bulk.contains("if"), "{code}");
}
