//! Random kernels: a few nests of common kinds, which share their arrays.

mod nests;
mod spelling;
mod values;

use std::collections::BTreeMap;

use base::random::Random;

/// The types that one kernel mixes. WebGPU can run those of the first four.
const PALETTES: [&[&str]; 8] = [
    &["float32"],
    &["int32"],
    &["float32", "float32", "int32"],
    &["float32", "int32", "uint32"],
    &["float32", "float64"],
    &["complex64", "complex64", "float32"],
    &["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"],
    &["float32", "float64", "int8", "uint8", "int32", "uint32", "int64"],
];
const MATRICES: [&str; 3] = ["a", "b", "c"];
const VECTORS: [&str; 3] = ["x", "y", "z"];

/// Lines of script that leave a kernel in `knl` and in `first`. Its sizes are not negative, and it stays in bounds.
pub fn random_kernel(random: &mut Random) -> String {
    let lines = match random.between(0, 39) {
        0 => einsum(random),
        1 => {
            let [new, old] = [(); 2].map(|()| *random.pick(&["c,c", "f,f", "N0,N1"]));
            format!("knl = lp.make_copy_kernel('{new}', '{old}')\n")
        }
        _ => Sketch::random(random).spelt(),
    };
    (if random.seed % 5 == 3 { with_halves(&lines) } else { lines }) + "first = knl\n"
}

/// The same kernel, with 16-bit floats in most of the places where it had float32.
fn with_halves(lines: &str) -> String {
    let types = ["float16", "bfloat16", "float16", "float32"].into_iter().cycle();
    let pieces = lines.split_inclusive("float32").zip(types);
    pieces.map(|(piece, dtype)| piece.replace("float32", dtype)).collect()
}

fn einsum(random: &mut Random) -> String {
    let formula = random.pick(&["ik,kj->ij", "ij,j->i", "i,j->ij", "ij,ij->", "ij,ji->i"]);
    format!("knl = lp.make_einsum('{formula}', ('a', 'b'))\n")
}

/// A kernel that is being put together.
struct Sketch<'a> {
    random: &'a mut Random,
    palette: &'static [&'static str],
    /// The type of each of the matrices and vectors, whether or not it is used.
    types: BTreeMap<&'static str, &'static str>,
    /// `n` and `m`, or `n` twice.
    sizes: [&'static str; 2],
    /// The shapes of the matrices and vectors are left to their subscripts.
    infers_shapes: bool,
    /// Each iname with its range.
    domains: Vec<(String, String)>,
    declarations: BTreeMap<&'static str, String>,
    /// The name and the body of each rule. Its parameter is `at`.
    rules: Vec<(String, String)>,
    lines: Vec<SketchedLine>,
    /// The name of each callee, and the call that makes it.
    callees: Vec<(String, String)>,
    /// How many names have been made.
    names: usize,
}

/// What a statement is inside of, and what it may read.
#[derive(Clone, Default)]
struct Enclosure {
    loops: Vec<SketchedLoop>,
    condition: Option<String>,
    /// The temporaries that have been set, each with whether it is an integer.
    held: Vec<(String, bool)>,
}

/// Its values lie from 0 to `n + m + 4`, so that three more are still inside the matrices and vectors.
#[derive(Clone)]
struct SketchedLoop {
    iname: String,
    start: i64,
    /// The size or the constant that it stays below, if there is one.
    end: Option<&'static str>,
}

struct SketchedLine {
    inames: Vec<String>,
    condition: Option<String>,
    deed: Deed,
}

enum Deed {
    /// `declared` is what stands between the `<>` of a new temporary.
    Assign {
        declared: Option<&'static str>,
        target: String,
        value: String,
    },
    Atomic {
        target: String,
        value: String,
    },
    /// An assignment of two results.
    Pair {
        targets: String,
        value: String,
    },
    Barrier {
        is_global: bool,
    },
    Nop,
}

impl<'a> Sketch<'a> {
    fn random(random: &'a mut Random) -> Self {
        let palette = *random.pick(&PALETTES);
        let types = MATRICES.into_iter().chain(VECTORS).map(|name| (name, *random.pick(palette))).collect();
        let (sizes, infers_shapes) = (["n", *random.pick(&["n", "m"])], random.one_in(3));
        let (domains, declarations, rules, lines, callees, names) = Default::default();
        let mut sketch = Sketch {
            random,
            palette,
            types,
            sizes,
            infers_shapes,
            domains,
            declarations,
            rules,
            lines,
            callees,
            names,
        };
        sketch.add_nests();
        sketch
    }

    /// A name that nothing else has.
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn any_type(&mut self) -> &'static str {
        self.random.pick::<&str>(self.palette)
    }

    /// Declares a variable, unless that has been done.
    fn declare(&mut self, name: &'static str, class: &str, arguments: &str) {
        self.declarations.entry(name).or_insert_with(|| format!("lp.{class}('{name}', {arguments})"));
    }

    /// Declares a global array of the length that every loop fits.
    fn declare_vector(&mut self, name: &'static str, dtype: &str) {
        self.declare(name, "GlobalArg", &format!("np.{dtype}, shape='{}'", self.length()));
    }

    fn length(&self) -> &'static str {
        if self.sizes[1] == "m" { "n + m + 8" } else { "n + 8" }
    }

    /// The same enclosure inside one more loop, which may be short, strided, triangular or a band.
    fn looping(&mut self, around: &Enclosure, stem: &str) -> Enclosure {
        let size = self.sizes[around.loops.len().min(1)];
        let end = *self.random.pick(&[size, size, size, size, "3", "4"]);
        let (start, iname) = (i64::from(self.random.one_in(3)), self.name(stem));
        let outer = around.loops.first().map(|outer| &outer.iname);
        let (range, start, end) = match (self.random.between(0, 19), outer) {
            (0 | 1, Some(outer)) => (format!("0 <= {iname} <= {outer}"), 0, None),
            (2, Some(outer)) => (format!("{outer} <= {iname} < {end}"), 0, Some(end)),
            (3, Some(outer)) => (format!("{outer} <= {iname} < {outer} + 2"), 0, None),
            (4, _) => (format!("0 <= {iname} < {end} and {iname} mod 2 = {start}"), start, Some(end)),
            _ => (format!("{start} <= {iname} < {end}"), start, Some(end)),
        };
        self.enter(around, SketchedLoop { iname, start, end }, &range)
    }

    /// The same enclosure inside a loop from 0 to `end`.
    fn counting(&mut self, around: &Enclosure, stem: &str, end: &'static str) -> Enclosure {
        let iname = self.name(stem);
        let range = format!("0 <= {iname} < {end}");
        self.enter(around, SketchedLoop { iname, start: 0, end: Some(end) }, &range)
    }

    fn enter(&mut self, around: &Enclosure, inner: SketchedLoop, range: &str) -> Enclosure {
        self.domains.push((inner.iname.clone(), range.into()));
        Enclosure { loops: [&around.loops[..], &[inner]].concat(), ..around.clone() }
    }

    fn add(&mut self, around: &Enclosure, deed: Deed) {
        let inames = around.loops.iter().map(|it| it.iname.clone()).collect();
        self.lines.push(SketchedLine { inames, condition: around.condition.clone(), deed });
    }

    fn assign(&mut self, around: &Enclosure, target: String, value: String) {
        self.add(around, Deed::Assign { declared: None, target, value });
    }
}

impl Enclosure {
    fn innermost(&self) -> String {
        self.loops.last().map_or("0".into(), |it| it.iname.clone())
    }
}

fn is_integer(dtype: &str) -> bool {
    dtype.contains("int")
}
