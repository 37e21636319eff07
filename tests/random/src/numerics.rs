//! Random nests of the kinds that an optimiser acts on: products, triangles, stencils, sums and tables.

use base::random::Random;

const MATRICES: [&str; 4] = ["a", "b", "c", "d"];
const VECTORS: [&str; 3] = ["x", "y", "z"];

/// A script of one to three plain nests that share their arrays. It stays in bounds, and its sizes are `n` and `m`.
pub fn random_numerics(random: &mut Random) -> String {
    let dtype = *random.pick(&["float32", "float32", "float64", "float64", "int32"]);
    let mut writer = Writer { random, domains: Vec::new(), lines: Vec::new() };
    for _ in 0..*writer.random.pick(&[1, 1, 1, 2, 2, 3]) {
        match writer.random.between(0, 15) {
            0..=3 => writer.product(),
            4 | 5 => writer.solver(),
            6..=8 => writer.stencil(),
            9 | 10 => writer.sums(),
            11 | 12 => writer.map(),
            13 => writer.convolution(),
            14 => writer.paths(),
            _ => writer.reduction(),
        }
    }
    let text = writer.lines.join("\n");
    let mut declarations = String::new();
    for (names, shape) in [(&MATRICES[..], "n + m + 4, n + m + 4"), (&VECTORS[..], "n + m + 4")] {
        for name in names.iter().filter(|name| text.contains(&format!("{name}["))) {
            declarations += &format!("lp.GlobalArg('{name}', np.{dtype}, shape='{shape}'), ");
        }
    }
    if text.contains("w = ") {
        declarations += &format!("lp.TemporaryVariable('w', np.{dtype}, shape=()), ");
    }
    format!(
        "knl = lp.make_kernel({:?}, '''\n{text}\n''',\n[{declarations}lp.ValueArg('n, m', np.int32)],\n\
         seq_dependencies=True, assumptions='n >= 0 and m >= 0')\n",
        writer.domains
    )
}

struct Writer<'a> {
    random: &'a mut Random,
    domains: Vec<String>,
    lines: Vec<String>,
}

impl Writer<'_> {
    /// Opens a loop from `start` up to `end`, and gives its iname.
    fn open(&mut self, stem: &str, start: &str, end: &str) -> String {
        let iname = self.iname(stem, start, end);
        self.lines.push(format!("for {iname}"));
        iname
    }

    fn iname(&mut self, stem: &str, start: &str, end: &str) -> String {
        let iname = format!("{stem}{}", self.domains.len());
        self.domains.push(format!("{{[{iname}]: {start} <= {iname} < {end}}}"));
        iname
    }

    /// A loop over one of the sizes. Now and then it is cut short by the loop `outer`.
    fn open_under(&mut self, stem: &str, outer: Option<&str>) -> String {
        let size = *self.random.pick(&["n", "n", "m"]);
        match (self.random.between(0, 9), outer) {
            (0, Some(outer)) => self.open(stem, "0", outer),
            (1, Some(outer)) => self.open(stem, "0", &format!("{outer} + 1")),
            (2, Some(outer)) => self.open(stem, &format!("{outer} + 1"), size),
            (3, _) => self.open(stem, "1", size),
            _ => self.open(stem, "0", size),
        }
    }

    fn close(&mut self, loops: usize) {
        self.lines.extend(std::iter::repeat_n("end".to_owned(), loops));
    }

    /// Names in a random order. Now and then the second is the first again, which makes dependences.
    fn arrays<const N: usize>(&mut self, mut names: [&'static str; N]) -> [&'static str; N] {
        for at in 1..N {
            names.swap(at, self.random.between(0, at as i64) as usize);
        }
        names[1] = names[usize::from(!self.random.one_in(6))];
        names
    }

    /// An element, which may be transposed.
    fn element(&mut self, matrix: &str, row: &str, column: &str) -> String {
        let [row, column] = if self.random.one_in(4) { [column, row] } else { [row, column] };
        format!("{matrix}[{row}, {column}]")
    }

    /// Takes terms into `target` in the loop that `open` opens, directly or by way of the scalar that all nests use.
    fn accumulate(&mut self, target: &str, open: impl FnOnce(&mut Self) -> String) {
        let total = if self.random.one_in(3) { "w" } else { target };
        match self.random.between(0, 2) {
            0 => self.lines.push(format!("{total} = 0")),
            1 => self.lines.push(format!("{total} = 2*{target}")),
            _ => self.lines.extend((total != target).then(|| format!("w = {target}"))),
        }
        let term = open(self);
        let value = match self.random.between(0, 7) {
            0 => format!("maximum({total}, {term})"),
            1 | 2 => format!("{total} - {term}"),
            _ => format!("{total} + {term}"),
        };
        self.lines.push(format!("{total} = {value}"));
        self.close(1);
        if total != target || self.random.one_in(4) {
            self.lines.push(format!("{target} = {total} + 1"));
        }
    }

    fn product(&mut self) {
        let [c, a, b, _] = self.arrays(MATRICES);
        let i = self.open_under("i", None);
        let j = self.open_under("j", Some(&i));
        let target = self.element(c, &i, &j);
        self.accumulate(&target, |this| {
            let outer = *this.random.pick(&[&i, &j]);
            let k = this.open_under("k", Some(outer));
            format!("{}*{}", this.element(a, &i, &k), this.element(b, &k, &j))
        });
        self.close(2);
    }

    /// Substitution or elimination in place.
    fn solver(&mut self) {
        let ([a, b, ..], [x, ..]) = (self.arrays(MATRICES), self.arrays(VECTORS));
        let i = self.open("i", "0", "n");
        match self.random.between(0, 2) {
            0 => self.accumulate(&format!("{x}[{i}]"), |this| {
                let k = this.open("k", "0", &i);
                format!("{}*{x}[{k}]", this.element(a, &i, &k))
            }),
            1 => {
                let j = self.open("j", &format!("{i} + 1"), "n");
                self.lines.push(format!("w = {b}[{j}, {i}]"));
                let k = self.open("k", &format!("{i} + 1"), "n");
                self.lines.push(format!("{a}[{j}, {k}] = {a}[{j}, {k}] - w*{a}[{i}, {k}]"));
                self.close(2);
            }
            _ => {
                for is_lower in [true, false] {
                    let j = if is_lower { self.open("j", "0", &i) } else { self.open("j", &i, "n") };
                    self.accumulate(&format!("{a}[{i}, {j}]"), |this| {
                        let k = this.open("k", "0", if is_lower { &j } else { &i });
                        format!("{a}[{i}, {k}]*{}", this.element(a, &k, &j))
                    });
                    self.close(1);
                }
            }
        }
        self.close(1);
    }

    /// One or two sweeps over a line or a plane, mostly in a loop over time.
    fn stencil(&mut self) {
        let is_plane = !self.random.one_in(3);
        let ([a, b, ..], [x, y, _]) = (self.arrays(MATRICES), self.arrays(VECTORS));
        let [p, q] = if is_plane { [a, b] } else { [x, y] };
        let time = (!self.random.one_in(4)).then(|| self.open("t", "0", "m"));
        for [to, from] in &[[q, p], [p, q]][..*self.random.pick(&[1, 2, 2])] {
            let loops = &["i", "j"][..1 + usize::from(is_plane)];
            let inames: Vec<String> = loops.iter().map(|stem| self.open(stem, "1", "n")).collect();
            let neighbour = |random: &mut Random| {
                let indices =
                    inames.iter().map(|it| format!("{it}{}", random.pick(&["", "", " - 1", " + 1"])));
                format!("{from}[{}]", indices.collect::<Vec<_>>().join(", "))
            };
            let terms: Vec<String> = (0..self.random.between(1, 4)).map(|_| neighbour(self.random)).collect();
            let signed = terms.join(self.random.pick::<&str>(&[" + ", " - "]));
            self.lines.push(format!("{to}[{}] = {signed}", inames.join(", ")));
            self.close(inames.len());
        }
        self.close(usize::from(time.is_some()));
    }

    /// A dot product, or a matrix times a vector, perhaps from both sides at once.
    fn sums(&mut self) {
        let ([a, ..], [y, x, z]) = (self.arrays(MATRICES), self.arrays(VECTORS));
        let i = (!self.random.one_in(3)).then(|| self.open_under("i", None));
        self.accumulate(&format!("{y}[{}]", i.as_deref().unwrap_or("0")), |this| {
            let k = this.open_under("k", i.as_deref());
            let Some(i) = &i else { return format!("{x}[{k}]*{z}[{k} + 1]") };
            let element = this.element(a, i, &k);
            let other = this.random.one_in(3).then(|| format!("{z}[{k}] = {z}[{k}] + {element}*{x}[{i}]"));
            this.lines.extend(other);
            format!("{element}*{x}[{k}]")
        });
        self.close(usize::from(i.is_some()));
    }

    fn map(&mut self) {
        let ([c, a, b, d], [x, ..]) = (self.arrays(MATRICES), self.arrays(VECTORS));
        let i = self.open_under("i", None);
        let j = self.open_under("j", Some(&i));
        let [target, first, second] = [c, a, b].map(|matrix| self.element(matrix, &i, &j));
        let lines = match self.random.between(0, 3) {
            0 => format!("w = {first} + {x}[{i}]\n{target} = w*w - {second}"),
            1 => format!("if {first} > 0\n{target} = {second}\nend"),
            2 => format!("{target} = {d}[{i}, {j}] + {first}\n{d}[{i}, {j} + 1] = 2*{second}"),
            _ => format!("{target} = {first}*{x}[{j}] + {second}"),
        };
        self.lines.push(lines);
        self.close(2);
    }

    fn convolution(&mut self) {
        let [c, a, b, _] = self.arrays(MATRICES);
        let [i, j, p, q] =
            [("i", "n"), ("j", "m"), ("p", "3"), ("q", "3")].map(|(it, end)| self.open(it, "0", end));
        self.lines.push(format!("{c}[{i}, {j}] = {c}[{i}, {j}] + {a}[{i} + {p}, {j} + {q}]*{b}[{p}, {q}]"));
        self.close(4);
    }

    /// Shortest paths, or a table that is filled from its neighbours.
    fn paths(&mut self) {
        let [a, b, ..] = self.arrays(MATRICES);
        let k = self.random.one_in(2).then(|| self.open("k", "0", "n"));
        let [i, j] = ["i", "j"].map(|stem| self.open(stem, if k.is_some() { "0" } else { "1" }, "n"));
        let value = match &k {
            Some(k) => format!("minimum({a}[{i}, {j}], {a}[{i}, {k}] + {a}[{k}, {j}])"),
            None => format!("maximum({a}[{i} - 1, {j}], {a}[{i}, {j} - 1]) + {b}[{i}, {j}]"),
        };
        self.lines.push(format!("{a}[{i}, {j}] = {value}"));
        self.close(2 + usize::from(k.is_some()));
    }

    /// A product as loopy's users write it.
    fn reduction(&mut self) {
        let [c, a, b, _] = self.arrays(MATRICES);
        let [i, j] = ["i", "j"].map(|stem| self.open_under(stem, None));
        let k = self.iname("k", "0", "m");
        let term = format!("{}*{}", self.element(a, &i, &k), self.element(b, &k, &j));
        self.lines.push(format!("{c}[{i}, {j}] = sum({k}, {term})"));
        self.close(2);
    }
}
