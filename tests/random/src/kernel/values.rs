//! Random subscripts, conditions and values.

use super::{Deed, Enclosure, MATRICES, Sketch, SketchedLoop, VECTORS, is_integer};

impl Sketch<'_> {
    /// An element to assign to, and whether its value should be an integer. A float is now and then cut to one.
    pub(super) fn target(&mut self, around: &Enclosure) -> (String, bool) {
        let is_matrix = (around.loops.len() > 1) != self.random.one_in(8);
        let array = *self.random.pick(if is_matrix { &MATRICES } else { &VECTORS });
        (self.element(array, around), is_integer(self.types[array]) && !self.random.one_in(8))
    }

    /// An element of one of the matrices or vectors. It is of an integer type if that is asked for and there is one.
    pub(super) fn operand(&mut self, around: &Enclosure, integer: bool) -> String {
        match self.any_array(integer) {
            Some(array) => self.element(array, around),
            None => around.innermost(),
        }
    }

    fn any_array(&mut self, integer: bool) -> Option<&'static str> {
        let suits = self.types.iter().filter(|(_, dtype)| !integer || is_integer(dtype));
        let arrays: Vec<&str> = suits.map(|(name, _)| *name).collect();
        (!arrays.is_empty()).then(|| *self.random.pick(&arrays))
    }

    fn element(&mut self, array: &'static str, around: &Enclosure) -> String {
        let count = around.loops.len();
        let indices = if MATRICES.contains(&array) {
            let mut both =
                [self.index(around, count.saturating_sub(2)), self.index(around, count.max(1) - 1)];
            if self.random.one_in(6) {
                both.reverse();
            }
            both.join(", ")
        } else {
            self.index(around, count.max(1) - 1)
        };
        self.subscripted(array, &indices)
    }

    /// Declares one of the matrices or vectors as it subscripts it.
    pub(super) fn subscripted(&mut self, array: &'static str, indices: &str) -> String {
        let rank = if MATRICES.contains(&array) { 2 } else { 1 };
        let shape = match self.infers_shapes {
            true => "lp.auto".into(),
            false => format!("'{}'", vec![self.length(); rank].join(", ")),
        };
        let dtype = match self.types[array] {
            "float32" if self.random.one_in(6) => "None".into(),
            dtype => format!("np.{dtype}"),
        };
        let (class, more) = match self.random.between(0, 11) {
            0 => ("ArrayArg", ", address_space=lp.AddressSpace.GLOBAL"),
            1 => ("GlobalArg", ", order='F'"),
            _ => ("GlobalArg", ""),
        };
        self.declare(array, class, &format!("{dtype}, shape={shape}{more}"));
        format!("{array}[{indices}]")
    }

    /// Most often it is the iname of the loop at the `usual` depth, or a neighbour of that.
    fn index(&mut self, around: &Enclosure, usual: usize) -> String {
        let Some(own) = around.loops.get(usual) else { return self.random.between(0, 2).to_string() };
        let own = if self.random.one_in(5) { self.random.pick(&around.loops) } else { own };
        let SketchedLoop { iname, start, end } = own;
        let is_short = |it: &&SketchedLoop| matches!(it.end, Some("3" | "4"));
        let short = around.loops.iter().rfind(is_short).map(|it| &it.iname);
        match (self.random.between(0, 23), end, short) {
            (0..=2, ..) => format!("{iname} + 1"),
            (3, ..) => format!("{iname} + 2"),
            (4..=7, ..) if *start > 0 => format!("{iname} - 1"),
            (8, Some(end), _) => format!("{end} - 1 - {iname}"),
            (9, ..) => (*self.random.pick(&["0", "1"])).into(),
            (10, ..) => format!("{iname} {} 2", self.random.pick(&["//", "%"])),
            (11 | 12, _, Some(short)) => format!("{iname} + {short}"),
            _ => iname.clone(),
        }
    }

    /// A test of indices or of data.
    pub(super) fn condition(&mut self, around: &Enclosure) -> String {
        let (inner, comparison) = (around.innermost(), *self.random.pick(&["<", "<=", ">", ">=", "!="]));
        let outer = around.loops.first().map_or("1", |it| &it.iname);
        match self.random.between(0, 5) {
            0 => format!("{inner} {comparison} {}", self.random.pick(&["1", "2", "n - 1"])),
            1 if inner != outer => format!("{inner} {comparison} {outer}"),
            2 => format!("{inner} % 2 == 0"),
            3 => format!("{} {comparison} {}", self.operand(around, false), self.operand(around, false)),
            _ => format!("{} {comparison} {}", self.operand(around, false), self.random.between(0, 1)),
        }
    }

    /// An expression of up to about four operands, which reads some data.
    pub(super) fn value(&mut self, around: &Enclosure, integer: bool) -> String {
        let first = match around.held.last() {
            Some((name, is_whole)) if (*is_whole || !integer) && !self.random.one_in(5) => name.clone(),
            _ => self.operand(around, integer),
        };
        (0..self.random.between(0, 2)).fold(first, |value, _| self.extended(value, around, integer))
    }

    fn extended(&mut self, value: String, around: &Enclosure, integer: bool) -> String {
        let other = self.leaf(around, integer);
        match self.random.between(0, 19) {
            0..=5 => format!("{value} + {other}"),
            6 | 7 => format!("{other} - ({value})"),
            8..=11 => format!("{other}*({value})"),
            12 => format!("{}({value}, {other})", self.random.pick(&["minimum", "maximum"])),
            13 | 14 => format!("({value} if {} else {other})", self.condition(around)),
            15 => match self.any_type() {
                dtype if integer == is_integer(dtype) => format!("{dtype}({value})"),
                _ => format!("abs({value})"),
            },
            16 | 17 if integer => {
                format!("(({value}) {})", self.random.pick(&["// 2", "% 5", ">> 1", "<< 3", "& 255", "^ 5"]))
            }
            16 => format!("({value})/{}", self.random.pick(&["2", "3"])),
            17 => format!("sqrt(abs({value}) + 1.0f)"),
            18 => format!("({value})**2"),
            _ => format!("{value} - {other}*{}", self.leaf(around, integer)),
        }
    }

    fn leaf(&mut self, around: &Enclosure, integer: bool) -> String {
        let inner = around.innermost();
        match self.random.between(0, 19) {
            0 | 1 => (*self.random.pick(&["2", "3", "100", "(2*8 + 1)"])).into(),
            2 | 3 if !integer => (*self.random.pick(&["0.5", "0.1f", "1.5f", "0.25"])).into(),
            4 => inner,
            5 if !integer => {
                let dtype = self.any_type();
                self.declare("alpha", "ValueArg", &format!("np.{dtype}"));
                "alpha".into()
            }
            6..=8 => self.use_of_rule(around, integer),
            9 if self.random.one_in(2) => {
                let class = ["ConstantArg", "ImageArg"][self.lines.len() % 2];
                self.declare("coef", class, "np.int32, shape=(4,)");
                format!("coef[{inner} % 4]")
            }
            9 => {
                let table = "initializer=np.array([1, 2, -1, 4], dtype=np.int32), read_only=True";
                self.declare("weights", "TemporaryVariable", table);
                format!("weights[{inner} % 4]")
            }
            _ => self.operand(around, integer),
        }
    }

    fn use_of_rule(&mut self, around: &Enclosure, integer: bool) -> String {
        if self.rules.is_empty() || integer {
            let Some(array) = self.any_array(integer) else { return around.innermost() };
            let column = if MATRICES.contains(&array) { ", 1" } else { "" };
            let [here, next] = ["at", "at + 1"].map(|row| self.subscripted(array, &format!("{row}{column}")));
            let body = match self.random.between(0, 3) {
                0 => format!("{here}*{here}"),
                1 if !integer => format!("0.5f*{here}"),
                2 => format!("{here} + at"),
                _ => format!("{here} + {next}"),
            };
            let name = self.name("f");
            self.rules.push((name, body));
        }
        let offset = self.random.pick(&["", "", " + 1"]);
        format!("{}({}{offset})", self.rules[self.rules.len() - 1].0, around.innermost())
    }

    /// Sets a new temporary, which the statements after it may read. `index` is empty for a scalar.
    pub(super) fn hold(&mut self, around: &mut Enclosure, index: &str) -> String {
        let (name, dtype) = (self.name("t"), self.any_type());
        let integer = is_integer(dtype) && !self.random.one_in(6);
        let value = self.value(around, integer);
        let declared = if self.random.one_in(2) { dtype } else { "" };
        let target = if index.is_empty() { name.clone() } else { format!("{name}[{index}]") };
        self.add(around, Deed::Assign { declared: Some(declared), target: target.clone(), value });
        around.held.push((target, integer));
        name
    }
}
