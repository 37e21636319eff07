//! The kinds of nest that kernels are made of.

use super::{Deed, Enclosure, MATRICES, Sketch, SketchedLoop, VECTORS, is_integer};

impl Sketch<'_> {
    /// One to three nests, which may be inside a loop over time, or have global barriers between them.
    pub(super) fn add_nests(&mut self) {
        let count = *self.random.pick(&[1, 1, 1, 1, 2, 2, 2, 3]);
        let time = self.random.one_in(8).then(|| {
            let steps = *self.random.pick(&["2", "3", "n"]);
            self.counting(&Enclosure::default(), "time", steps).innermost()
        });
        for nest in 0..count {
            if nest > 0 && self.random.one_in(4) {
                let deed = if self.random.one_in(4) { Deed::Nop } else { Deed::Barrier { is_global: true } };
                self.add(&Enclosure::default(), deed);
            }
            self.add_nest();
        }
        // No subscript depends on the time, so its loop goes around the finished nests.
        for line in &mut self.lines {
            line.inames.splice(0..0, time.clone());
        }
        if self.random.one_in(30) {
            self.domains.push(("spare".into(), "0 <= spare < 4".into()));
            self.declare("unused", "ValueArg", "np.int32");
        }
    }

    fn add_nest(&mut self) {
        let rows = self.looping(&Enclosure::default(), "i");
        match self.random.between(0, 41) {
            0..=13 => self.statements(rows),
            14..=19 => self.reduction(rows),
            20..=22 => self.search(rows),
            23..=26 => self.sum_by_hand(rows),
            27 | 28 => self.histogram(rows),
            29 | 30 => self.indirection(rows),
            31 | 32 => self.flat(),
            33 => self.sparse_rows(),
            34 | 35 => self.call(rows),
            36..=38 => self.through_tiles(rows),
            39 | 40 => self.softmax(rows),
            _ => self.rotation(rows),
        }
    }

    /// Maps, stencils and recurrences, up to three loops deep and not always perfectly nested.
    fn statements(&mut self, mut around: Enclosure) {
        for stem in &["j", "k"][..*self.random.pick(&[0, 0, 1, 1, 1, 1, 2])] {
            match self.random.between(0, 7) {
                0 => self.statement(&around),
                1 => _ = self.hold(&mut around, ""),
                _ => {}
            }
            around = self.looping(&around, stem);
        }
        if self.random.one_in(3) {
            self.hold(&mut around, "");
        }
        for _ in 0..*self.random.pick(&[1, 1, 1, 2, 2, 3]) {
            self.statement(&around);
        }
    }

    fn statement(&mut self, around: &Enclosure) {
        let (target, integer) = self.target(around);
        let own = if self.random.one_in(4) { format!("{target} + ") } else { String::new() };
        let value = own + &self.value(around, integer);
        let condition = self.random.one_in(6).then(|| self.condition(around));
        self.assign(&Enclosure { condition, ..around.clone() }, target, value);
    }

    /// The loops of a reduction inside `around`, and their inames as it lists them.
    fn reducing(&mut self, around: &Enclosure) -> (Enclosure, String) {
        let inner = self.looping(around, "k");
        if around.loops.len() > 1 || !self.random.one_in(3) {
            let iname = inner.innermost();
            return (inner, iname);
        }
        let both = self.looping(&inner, "l");
        let inames = format!("({}, {})", inner.innermost(), both.innermost());
        (both, inames)
    }

    fn reduction(&mut self, rows: Enclosure) {
        let around = if self.random.one_in(3) { self.looping(&rows, "j") } else { rows };
        let (inner, inames) = self.reducing(&around);
        for _ in 0..*self.random.pick(&[1, 1, 1, 2]) {
            let (target, integer) = self.target(&around);
            let reduced = match self.random.between(0, 11) {
                0 => format!("{}({inames}, {})", self.random.pick(&["any", "all"]), self.condition(&inner)),
                1 => format!("product({inames}, {})", self.operand(&inner, integer)),
                2 | 3 => {
                    format!(
                        "reduce({}, {inames}, {})",
                        self.random.pick(&["min", "max"]),
                        self.value(&inner, integer)
                    )
                }
                4 => format!("simul_reduce(sum, {inames}, {})", self.value(&inner, integer)),
                _ => format!("sum({inames}, {})", self.value(&inner, integer)),
            };
            let outside = self
                .random
                .pick(&[String::new(), String::new(), format!("{target} + "), "2*".into()])
                .clone();
            self.assign(&around, target, outside + &reduced);
        }
    }

    /// The reductions with two results, whose order matters: ties and segments.
    fn search(&mut self, around: Enclosure) {
        let mut inner = self.looping(&around, "k");
        let (mut inames, mut place) = (inner.innermost(), inner.innermost());
        if self.random.one_in(3) {
            let width = *self.random.pick(&["3", "4", "4", self.sizes[1]]);
            inner = self.counting(&inner, "l", width);
            (inames, place) = (
                format!("({inames}, {})", inner.innermost()),
                format!("{place}*{width} + {}", inner.innermost()),
            );
        }
        let (array, row) = (*self.random.pick(&VECTORS), around.innermost());
        let operand = self.operand(&inner, is_integer(self.types[array]));
        let value = if self.random.one_in(3) {
            self.declare_vector("starts", "int32");
            format!("reduce(segmented(sum), {inames}, {operand}, starts[{}])", inner.innermost())
        } else {
            format!("{}({inames}, {operand}, {place})", self.random.pick(&["argmin", "argmax"]))
        };
        self.declare_vector("spot", "int32");
        let targets = format!("{}, spot[{row}]", self.subscripted(array, &row));
        self.add(&around, Deed::Pair { targets, value });
    }

    /// Sums of exponentials: after their maximum, in one pass with it, or nearly one of those.
    fn softmax(&mut self, around: Enclosure) {
        let (mut inner, inames) = self.reducing(&around);
        let dtype =
            if self.palette.contains(&"float64") && self.random.one_in(2) { "float64" } else { "float32" };
        let operand = format!("{dtype}(real({}))", self.operand(&inner, false));
        let score = match self.random.between(0, 5) {
            0 => format!("({operand} if {} else -inf)", self.condition(&inner)),
            1 => format!("0.5f*{operand}"),
            2 => {
                let name = self.name("score");
                self.add(
                    &inner,
                    Deed::Assign { declared: Some(dtype), target: name.clone(), value: operand },
                );
                name
            }
            _ => operand,
        };
        self.declare_vector("tops", dtype);
        self.declare_vector("sums", dtype);
        let [top, total] = ["tops", "sums"].map(|array| format!("{array}[{}]", around.innermost()));
        if self.random.one_in(5) {
            let value =
                format!("reduce(rescaled(sum), {inames}, {score}, real({}))", self.operand(&inner, false));
            return self.add(&around, Deed::Pair { targets: format!("{top}, {total}"), value });
        }
        self.assign(&around, top.clone(), format!("reduce(max, {inames}, {score})"));
        if self.random.one_in(6) {
            self.statement(&around);
        }
        let exponential = format!("{}({score} - {top})", self.random.pick(&["exp", "exp", "exp", "exp2"]));
        self.assign(&around, total.clone(), format!("sum({inames}, {exponential})"));
        let columns = if self.random.one_in(2) { self.counting(&around, "j", "3") } else { around };
        inner.loops.extend(columns.loops.get(1).cloned());
        let (target, weight) = (self.target(&columns).0, self.value(&inner, false));
        self.assign(&columns, target, format!("sum({inames}, {exponential}*real({weight}))/(1 + {total})"));
    }

    fn sum_by_hand(&mut self, mut around: Enclosure) {
        let (total, dtype) = (self.name("total"), self.any_type());
        let integer = is_integer(dtype) && !self.random.one_in(4);
        // A running total is cleared only once.
        let cleared = if self.random.one_in(6) { Enclosure::default() } else { around.clone() };
        let start = (*self.random.pick(&["0", "0", "0", "0", "1"])).into();
        self.add(&cleared, Deed::Assign { declared: Some(dtype), target: total.clone(), value: start });
        let inner = self.looping(&around, "k");
        let factor = match self.random.between(0, 5) {
            0 => self.operand(&inner, integer),
            1 => around.innermost(),
            2 if !integer => "0.5f".into(),
            _ => self.operand(&around, integer),
        };
        let term = format!("{factor}*({})", self.value(&inner, integer));
        let value = match self.random.between(0, 9) {
            0 => format!("{total} - {term} + {}", self.operand(&inner, integer)),
            1 if !self.palette.contains(&"complex64") => format!("maximum({term}, {total})"),
            _ => format!("{total} + {term}"),
        };
        let condition = self.random.one_in(8).then(|| self.condition(&inner));
        self.assign(&Enclosure { condition, ..inner }, total.clone(), value);
        around.held.push((total, is_integer(dtype)));
        self.statement(&around);
    }

    fn histogram(&mut self, rows: Enclosure) {
        let around = if self.random.one_in(3) { self.looping(&rows, "j") } else { rows };
        let dtype = match self.any_type() {
            dtype @ ("float32" | "uint32") => dtype,
            _ => "int32",
        };
        self.declare("bins", "GlobalArg", &format!("np.{dtype}, shape=(4,), for_atomic=True"));
        let target = match self.random.between(0, 3) {
            0 => "bins[0]".into(),
            1 => format!("bins[{} % 4]", around.innermost()),
            _ => {
                self.declare_vector("key", "int32");
                format!("bins[key[{}]]", around.innermost())
            }
        };
        let term = self.value(&around, is_integer(dtype));
        let value = match self.random.between(0, 9) {
            0 => format!("maximum({target}, {term})"),
            1 => format!("2*{target} + ({term})"),
            _ => format!("{target} + ({term})"),
        };
        match self.random.between(0, 4) {
            0 => self.assign(&around, target, value),
            1 => {
                let (ticket, mut around) = (self.name("ticket"), around);
                self.add(
                    &around,
                    Deed::Assign { declared: Some(dtype), target: ticket.clone(), value: "0".into() },
                );
                let value = format!("make_tuple({target}, {value})");
                self.add(&around, Deed::Atomic { target: format!("{ticket}, {target}"), value });
                around.held.push((ticket, is_integer(dtype)));
                self.statement(&around);
            }
            _ => self.add(&around, Deed::Atomic { target, value }),
        }
    }

    /// A gather or a scatter, whose index may go through a temporary.
    fn indirection(&mut self, mut around: Enclosure) {
        self.declare_vector("perm", "int32");
        let mut index = format!("perm[{}]", around.innermost());
        if self.random.one_in(3) {
            let name = self.name("where");
            let value = std::mem::replace(&mut index, name.clone());
            self.add(&around, Deed::Assign { declared: Some("int32"), target: name, value });
        }
        let dtype = self.any_type();
        if self.random.one_in(2) {
            self.declare_vector("scattered", dtype);
            let value = self.value(&around, is_integer(dtype));
            return self.assign(&around, format!("scattered[{index}]"), value);
        }
        self.declare_vector("gathered", dtype);
        around.held.push((format!("gathered[{index}]"), is_integer(dtype)));
        self.statement(&around);
    }

    /// Subscripts as C programmers write them, and addresses as values.
    fn flat(&mut self) {
        let [height, width] = [self.sizes[0], *self.random.pick(&[self.sizes[1], self.sizes[1], "4"])];
        let rows = self.counting(&Enclosure::default(), "i", height);
        let mut around = self.counting(&rows, "j", width);
        let (i, j, dtype) = (rows.innermost(), around.innermost(), self.any_type());
        let (name, offset) = (if width == "4" { "strip" } else { "flat" }, format!("{i}*{width} + {j}"));
        match self.random.between(0, 5) {
            0 => {
                self.declare("grid", "GlobalArg", &format!("np.{dtype}, shape='{0}, {0}'", self.length()));
                let read = [format!("indexof(grid[{i}, {j}])"), format!("grid[[{i} + {j}]]")];
                around.held.push((self.random.pick(&read).clone(), is_integer(dtype)));
                self.statement(&around);
            }
            choice => {
                self.declare(name, "GlobalArg", &format!("np.{dtype}, shape='(n + 1)*{width} + 1'"));
                let read = match choice {
                    1 => format!("{name}[{offset}] + "),
                    2 => format!("{name}[({i} + 1)*{width} + {j}] + "),
                    3 => format!("{name}[{offset} + 1] + "),
                    _ => String::new(),
                };
                let value = read + &self.value(&around, is_integer(dtype));
                self.assign(&around, format!("{name}[{offset}]"), value);
            }
        }
    }

    /// The rows of a sparse matrix, whose bounds are data.
    fn sparse_rows(&mut self) {
        let mut around = self.counting(&Enclosure::default(), "i", "n");
        let (row, start, end) = (around.innermost(), self.name("begin"), self.name("stop"));
        let (entry, dtype) = (self.name("e"), self.any_type());
        self.declare("bounds", "GlobalArg", "np.int32, shape='n + 1'");
        self.declare_vector("entries", dtype);
        for (target, index) in [(start.clone(), row.clone()), (end.clone(), format!("{row} + 1"))] {
            self.add(
                &around,
                Deed::Assign { declared: Some("int32"), target, value: format!("bounds[{index}]") },
            );
        }
        let own = SketchedLoop { iname: entry.clone(), start: 0, end: None };
        let inner = self.enter(&around, own, &format!("{start} <= {entry} < {end}"));
        if self.random.one_in(2) {
            around.held.push((format!("sum({entry}, entries[{entry}])"), is_integer(dtype)));
            let (target, _) = self.target(&around);
            return self.assign(&around, target, around.held[0].0.clone());
        }
        let (target, integer) = self.target(&around);
        let value = format!("{target} + entries[{entry}]*{}", self.operand(&around, integer));
        self.assign(&inner, target, value);
    }

    fn call(&mut self, around: Enclosure) {
        let (name, row) = (self.name("callee"), around.innermost());
        let [p, q] = ["p", "q"].map(|stem| self.counting(&around, stem, "3").innermost());
        let [source, sink] = [(); 2].map(|()| *self.random.pick(&MATRICES));
        let indices = self.random.pick(&[format!("{row}, {q}"), format!("{q}, {row}")]).clone();
        let input = format!("[{q}]: {}", self.subscripted(source, &indices));
        let (body, target, argument) = match self.random.between(0, 3) {
            0 => {
                let dtype = self.any_type();
                let kinds =
                    format!("[lp.GlobalArg('area', np.{dtype}, shape=()), lp.ValueArg('side', np.{dtype})]");
                self.callees.push((name.clone(), format!("'{{:}}', 'area = side*side', {kinds}")));
                let (target, argument) = (self.target(&around).0, self.value(&around, is_integer(dtype)));
                return self.assign(&around, target, format!("{name}({argument})"));
            }
            1 => ("result = sum(e, given[e]*given[e])", self.target(&around).0, input),
            _ => {
                let body = *self.random.pick(&["result[e] = 2*given[e] + e", "result[e] = given[2 - e]"]);
                (body, format!("[{p}]: {}", self.subscripted(sink, &format!("{row}, {p}"))), input)
            }
        };
        self.callees.push((name.clone(), format!("'{{[e]: 0 <= e < 3}}', '{body}'")));
        self.assign(&around, target, format!("{name}({argument})"));
    }

    /// Small temporary arrays that one loop fills and the same or another reads, maybe after a local barrier.
    fn through_tiles(&mut self, around: Enclosure) {
        for _ in 0..self.random.between(1, 2) {
            let mut filling = self.counting(&around, "j", "4");
            let index = filling.innermost();
            let tile = self.hold(&mut filling, &index);
            let is_whole = filling.held[0].1;
            let (mut reading, index) = match self.random.between(0, 3) {
                0 => (filling, index),
                1 => {
                    self.add(&filling, Deed::Barrier { is_global: false });
                    let read = format!("{index} // 2");
                    (filling, read)
                }
                _ => {
                    let reading = self.counting(&around, "k", "4");
                    let mirrored = format!("{}{}", self.random.pick(&["", "3 - "]), reading.innermost());
                    (reading, mirrored)
                }
            };
            reading.held = vec![(format!("{tile}[{index}]"), is_whole)];
            self.statement(&reading);
        }
    }

    /// A value that is kept across a global barrier inside its loop.
    fn rotation(&mut self, mut around: Enclosure) {
        self.hold(&mut around, "");
        self.add(&around, Deed::Barrier { is_global: true });
        self.statement(&around);
    }
}
