//! Random nests of C. They may overflow or divide by zero, since the compiled program tells which did.

use base::random::Random;

/// The arrays that every nest takes, each of length `n`.
pub const ARRAYS: [(&str, &str); 11] = [
    ("int8_t", "b"),
    ("unsigned char", "ub"),
    ("short", "h"),
    ("uint16_t", "uh"),
    ("int", "w"),
    ("unsigned", "uw"),
    ("long long", "d"),
    ("size_t", "ud"),
    ("float", "x"),
    ("real", "y"),
    ("bool", "t"),
];
const INTEGERS: usize = 8;

/// What the nests have in common.
pub const PRELUDE: &str = "#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
typedef double real;
enum { LOW = -2, MID, HIGH = 1 << 4 };
#define THREE 3
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define SUM(a, ...) a + __VA_ARGS__
#define GLUE(a, b) a##b
static short halved(short value) { return value / 2; }
static float clamped(float value, int limit) { if (value > limit) return limit; value -= 1; return value; }
static void bump(unsigned *place, long by) { for (int k = 0; k < 2; k++) *place += by + k; }
static long total(int count, const int8_t *from) { long sum = 0; while (count-- > 0) sum += *from++; return sum; }
";

const WHOLE: [&str; 24] = [
    "0",
    "1",
    "2",
    "7",
    "100",
    "017",
    "'a'",
    "3u",
    "5L",
    "9ull",
    "0x7fff",
    "70000",
    "0x80000000",
    "4000000000",
    "2654435761u",
    "LOW",
    "MID",
    "HIGH",
    "THREE",
    "INT_MAX",
    "UINT_MAX",
    "SHRT_MIN",
    "GLUE(1, 2u)",
    "sizeof(short)",
];
const REALS: [&str; 10] =
    ["0.1", "0.1f", "2.0", "2.f", "1e-3f", "0.5", "16777217.0", "0x1.8p1", "M_PI", "FLT_EPSILON"];

struct Writer<'r> {
    random: &'r mut Random,
    /// Those of the loops around this point, each from 0 to `n - 1`.
    counters: Vec<String>,
    /// Each local scalar with the place of its type.
    locals: Vec<(String, usize)>,
    names: usize,
}

pub fn function(random: &mut Random) -> String {
    let arrays = ARRAYS.map(|(ty, name)| format!("{ty} {name}[n]")).join(", ");
    let seed = random.seed;
    let mut writer = Writer { random, counters: Vec::new(), locals: Vec::new(), names: 0 };
    let body =
        [writer.declaration(), writer.declaration(), writer.repetition(2), writer.assignment()].join("\n");
    format!("void kernel{seed}(int n, int p, int q, unsigned u, long l, {arrays}) {{\n{body}\n}}\n")
}

impl Writer<'_> {
    fn below(&mut self, end: usize) -> usize {
        self.random.between(0, end as i64 - 1) as usize
    }

    fn of(&mut self, choices: &[&str]) -> String {
        (*self.random.pick(choices)).to_owned()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn counter(&mut self) -> String {
        if self.counters.is_empty() { "0".to_owned() } else { self.random.pick(&self.counters).clone() }
    }

    fn subscript(&mut self) -> String {
        let (i, j) = (self.counter(), self.counter());
        match self.below(9) {
            0 => format!("n - 1 - {i}"),
            1 => format!("{i} / 2"),
            2 => format!("({i} + {j} + 1) % n"),
            3 => format!("ub[{i}] % n"),
            _ => i,
        }
    }

    /// One of the first `types`.
    fn place(&mut self, types: usize) -> String {
        let locals: Vec<String> =
            self.locals.iter().filter(|it| it.1 < types).map(|it| it.0.clone()).collect();
        if !locals.is_empty() && self.random.one_in(3) {
            return self.random.pick(&locals).clone();
        }
        let (array, at) = (ARRAYS[self.below(types)].1, self.subscript());
        if self.random.one_in(6) { format!("(*({array} + ({at})))") } else { format!("{array}[{at}]") }
    }

    fn integer(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match if depth == 0 { self.below(5) } else { 4 + self.below(14) } {
            0 => self.of(&WHOLE),
            1 => self.of(&["n", "p", "q", "u", "l", "1", "4"]),
            2 | 3 => self.counter(),
            4 => self.place(INTEGERS),
            5..=8 => {
                let operator = self.of(&["+", "-", "-", "*", "&", "|", "^"]);
                format!("({} {operator} {})", self.integer(inner), self.integer(inner))
            }
            9 | 10 => {
                let (i, operator) = (self.counter(), self.of(&["/", "%"]));
                let divisor =
                    self.of(&["3", "-4", "8", "5u", "7L", "(q | 1)", &format!("({i} + 1)"), "(h[0] | 1)"]);
                format!("({} {operator} {divisor})", self.integer(inner))
            }
            11 => {
                let i = self.counter();
                format!(
                    "({} {} {})",
                    self.integer(inner),
                    self.of(&["<<", ">>"]),
                    self.of(&["1", "5", "20L", &i])
                )
            }
            12 | 13 => format!("(({}){})", ARRAYS[self.below(INTEGERS)].0, self.integer(inner)),
            14 => format!("({}{})", self.of(&["- ", "~", "!", "(bool)"]), self.integer(inner)),
            15 => self.condition(inner),
            16 => format!("({} ? {} : {})", self.condition(inner), self.integer(inner), self.integer(inner)),
            _ => match (self.below(7), self.integer(inner)) {
                (0, value) => format!("MIN({value}, {})", self.integer(inner)),
                (1, value) => format!("(SUM({value}, {}) * 2)", self.integer(0)),
                (2, value) => format!("{}({value})", self.of(&["abs", "labs", "halved"])),
                (3, _) => format!("total({}, b)", self.counter()),
                (4, _) => format!("t[{}]", self.subscript()),
                _ => format!("((long){})", self.real(inner)),
            },
        }
    }

    fn real(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match if depth == 0 { self.below(3) } else { 2 + self.below(9) } {
            0 => self.of(&REALS),
            1 | 2 => format!("{}[{}]", self.of(&["x", "y"]), self.subscript()),
            3..=4 => {
                format!("({} {} {})", self.real(inner), self.of(&["+", "-", "*", "/"]), self.number(inner))
            }
            5..=6 => {
                format!("({} {} {})", self.number(inner), self.of(&["+", "-", "*", "/"]), self.real(inner))
            }
            7 => format!("({} {})", self.of(&["(float)", "(double)", "-(real)"]), self.number(inner)),
            8 => format!("({} ? {} : {})", self.condition(inner), self.real(inner), self.number(inner)),
            9 => format!("clamped({}, {})", self.number(inner), self.integer(0)),
            _ => format!(
                "{}({})",
                self.of(&["sqrt", "sqrtf", "fabs", "fabsf", "floor", "ceilf"]),
                self.number(inner)
            ),
        }
    }

    fn number(&mut self, depth: usize) -> String {
        if self.random.one_in(3) { self.real(depth) } else { self.integer(depth) }
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.below(6) {
            0 if depth > 0 => {
                format!(
                    "({} {} {})",
                    self.condition(depth - 1),
                    self.of(&["&&", "||"]),
                    self.number(depth - 1)
                )
            }
            1 => format!("(!{})", self.number(depth)),
            _ => {
                let operator = self.of(&["<", "<=", ">", ">=", "==", "!="]);
                format!("({} {operator} {})", self.number(depth), self.number(depth.saturating_sub(1)))
            }
        }
    }

    /// A float would too seldom fit a narrow integer.
    fn value_for(&mut self, ty: usize) -> String {
        if ty >= INTEGERS || matches!(ty, 4 | 6) { self.number(2) } else { self.integer(3) }
    }

    fn declaration(&mut self) -> String {
        let (ty, name) = (self.below(ARRAYS.len()), self.name("v"));
        let value = if self.random.one_in(3) { self.counter() } else { self.value_for(ty) };
        self.locals.push((name.clone(), ty));
        format!("{} {name} = {value};", ARRAYS[ty].0)
    }

    fn assignment(&mut self) -> String {
        let (ty, at) = (self.below(ARRAYS.len()), self.counter());
        let element = format!("{}[{at}]", ARRAYS[ty].1);
        let local = self.random.pick(&self.locals).0.clone();
        match self.below(12) {
            0 => format!("{} {} {};", self.place(INTEGERS), self.of(&["^=", "|=", "&="]), self.integer(2)),
            1 => format!(
                "{} {} {};",
                self.place(INTEGERS),
                self.of(&["/=", "%=", ">>=", "<<="]),
                self.of(&["3", "2u"])
            ),
            2 => {
                format!("{} {} {};", self.place(ARRAYS.len()), self.of(&["+=", "-=", "*="]), self.integer(1))
            }
            3 => format!("{local} {} {};", self.of(&["+=", "-="]), self.of(&["1", "2", "n", "p"])),
            4 => format!("y[{at}] = {};", self.of(&[&format!("{local}++"), &format!("--{local}")])),
            5 => format!("{element} = {local} = {};", self.integer(2)),
            6 => format!("{element} = {} ? ({local} += 2) : ({local} = 1, 5);", self.condition(1)),
            7 => format!("bump(&uw[{at}], {});", self.integer(1)),
            8 => format!("y[{at}] += {local};"),
            _ => format!("{element} = {};", self.value_for(ty)),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        let outer = self.locals.len();
        let statements: Vec<String> = (0..=self.below(3)).map(|_| self.statement(depth)).collect();
        self.locals.truncate(outer);
        format!("{{\n{}\n}}", statements.join("\n"))
    }

    fn statement(&mut self, depth: usize) -> String {
        match if depth == 0 { self.below(4) } else { self.below(10) } {
            0 => self.declaration(),
            4 | 5 => self.repetition(depth - 1),
            6 => format!("if {} {} else {}", self.condition(1), self.block(depth - 1), self.block(0)),
            7 => format!(
                "if {} {}",
                self.condition(1),
                self.of(&["continue;", "continue;", "break;", "return;"])
            ),
            8 => {
                let (value, arms) = (self.integer(1), [(); 4].map(|()| self.assignment()));
                let [a, b, c, d] = &arms;
                format!(
                    "switch ({value} & 3) {{\ncase 0: {a}\ncase 2: {b} break;\ndefault: {c}\ncase 1: {d}\n}}"
                )
            }
            9 => {
                let label = self.name("skip");
                format!("if {} goto {label};\n{}\n{label}:;", self.condition(1), self.assignment())
            }
            _ => self.assignment(),
        }
    }

    fn repetition(&mut self, depth: usize) -> String {
        let (i, k, outer) = (self.name("i"), self.name("k"), self.counter());
        let ty = self.of(&["int", "int", "long", "unsigned", "size_t"]);
        let head = match self.below(14) {
            0 => format!("for ({ty} {i} = {outer}; {i} < n; {i} += 2)"),
            1 => format!("for ({ty} {i} = 0; {i} <= {outer} && {i} < n; ++{i})"),
            2 => format!("for (int {i} = n - 1; {i} >= 0; {i} -= {})", self.of(&["1", "3"])),
            3 => format!("for ({ty} {i} = n; {i}-- > 0;)"),
            4 => format!("for ({ty} {i} = ub[{outer}] % n; {i} < n; {i}++)"),
            5 => format!("for ({ty} {i} = 0; {i} < uw[0] % n && {i} < n; {i}++)"),
            6 => format!("for (int {i} = 0, {k} = n - 1; {i} < {k}; {i}++, {k}--)"),
            7 => format!("for (int {i} = 0; {i} < n && x[{i}] < 5; {i} = {i} + 1)"),
            8 => format!("for ({ty} {i} = 1; {i} < n; {i} *= 2)"),
            9 => format!(
                "for (int {k} = 0; {k} < n; {k} += THREE) for (int {i} = {k}; {i} < MIN({k} + 3, n); {i}++)"
            ),
            10 => format!("for (int *{k} = w, {i} = 0; {k} != w + n; *{k}++ /= 2, {i}++)"),
            11 => format!("{ty} {k} = 0; while ({k} < n) {{ {ty} {i} = {k}++;"),
            12 => format!("int {k} = 0; if (n > 0) do {{ int {i} = {k};"),
            _ => format!("for ({ty} {i} = 0; {i} != n; {i}++)"),
        };
        self.counters.push(i);
        let body = self.block(depth);
        self.counters.pop();
        match head.split_once('{') {
            Some((start, _)) if start.contains("do") => format!("{{ {head} {body} }} while (++{k} < n); }}"),
            Some(_) => format!("{{ {head} {body} }} w[0] += {k}; }}"),
            None => format!("{head} {body}"),
        }
    }
}
