//! Models and dataflow are held against the enumeration of random nests. `SEED` and `CASES` choose other and more.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::sync::Arc;

use base::random::Random;
use base::sets::{Aff, Basic, Point};
use base::{Name, Prime, Span, budget};
use ir::build::{Source, build};
use ir::kernel::{BinaryOp, Expr, Scalar};
use ir::schedule::schedule;

use crate::flow::{Conditional, last_writes};
use crate::model::primes::WRITER;
use crate::model::{CellAccess, Model};

/// The model of a statement on `a`, in loops that each have a name and a condition.
fn model(loops: &[(String, String)], statement: &str) -> Model {
    let (names, conditions): (Vec<&str>, Vec<&str>) = loops.iter().map(|(a, b)| (&**a, &**b)).unzip();
    let domain = format!("{{[{}]: {}}}", names.join(", "), conditions.join(" and "));
    let text = format!("for {}\n{statement}\nend", names.join(", "));
    let source = Source::generated(&domain, &text, Span::NONE).unwrap();
    let mut kernel = build("nest".into(), source, Span::NONE, &mut Vec::new()).unwrap();
    kernel.give_types(&[("a".into(), Scalar::F32.into())]);
    Model::new(Arc::new(schedule(&kernel, None).unwrap()), Arc::new(kernel)).unwrap()
}

fn value_in(point: &Point) -> impl Fn(&Name) -> Option<i64> {
    |name| point.get(name).copied()
}

/// The iterations of the model's statement at these sizes, in order. Each loop is tried from -4 to `end`.
fn iterations(model: &Model, sizes: Point, end: i64) -> Vec<Point> {
    let (site, mut points) = (&model.sites[0], vec![sizes]);
    for iname in site.place.loops.iter().map(|it| it.iname) {
        let extended = |point: &Point, value| point.clone().into_iter().chain([(iname, value)]).collect();
        points = points.iter().flat_map(|point| (-4..end).map(|value| extended(point, value))).collect();
        points.retain(|point| site.domain.contains(&value_in(point)) != Some(false));
    }
    points
}

/// The ways in which people write the loops over tiles.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Corners,
    Counters,
    /// The loops inside count from the corner.
    Offsets,
}

/// A stencil over `t` and `axes`, each skewed by `t`, in tiles of each of the `sizes`, which divide one another.
struct Stencil<'a> {
    axes: &'a [&'a str],
    skew: i64,
    sizes: &'a [i64],
    style: Style,
    is_wavefront: bool,
    is_in_place: bool,
}

impl Stencil<'_> {
    fn coordinate(&self, name: &str) -> String {
        let tiles = self.sizes.iter().enumerate().filter(|_| self.style == Style::Offsets);
        format!(
            "({}{name})",
            tiles.map(|(level, size)| format!("{size}*{name}{level} + ")).collect::<String>()
        )
    }

    fn loops(&self) -> Vec<(String, String)> {
        let (names, mut loops) = ([&["t"], self.axes].concat(), Vec::new());
        if self.is_wavefront {
            loops.push(("w".into(), format!("0 <= w and w = {}0", names.join("0 + "))));
        }
        for (level, size) in self.sizes.iter().chain([&1]).enumerate() {
            for name in &names {
                let own = if *size == 1 { name.to_string() } else { format!("{name}{level}") };
                let (outer, width) = level
                    .checked_sub(1)
                    .map_or((String::new(), 0), |it| (format!("{name}{it}"), self.sizes[it]));
                let mut condition = match self.style {
                    Style::Corners if level == 0 => format!("0 <= {own} < 2*m + n and {own} % {size} = 0"),
                    _ if level == 0 => format!("0 <= {size}*{own} < 2*m + n"),
                    Style::Corners => format!("{outer} <= {own} < {outer} + {width} and {own} % {size} = 0"),
                    Style::Counters => format!("0 <= {size}*{own} - {width}*{outer} < {width}"),
                    Style::Offsets => format!("0 <= {size}*{own} < {width}"),
                };
                match *name {
                    _ if *size != 1 => {}
                    "t" => condition += &format!(" and 0 <= {} < m", self.coordinate("t")),
                    _ => condition += &format!(" and 1 <= {} < n", self.index(name)),
                }
                loops.push((own, condition));
            }
        }
        loops
    }

    fn index(&self, axis: &str) -> String {
        format!("{} - {}*{}", self.coordinate(axis), self.skew, self.coordinate("t"))
    }

    /// It reads the neighbour at each of these distances.
    fn model(&self, distances: &[Vec<i64>]) -> Model {
        let element = |step: i64, distance: &[i64]| {
            let half = (!self.is_in_place).then(|| format!("({} + {step}) % 2", self.coordinate("t")));
            let indices =
                self.axes.iter().zip(distance).map(|(axis, by)| format!("{} + {by}", self.index(axis)));
            format!("a[{}]", half.into_iter().chain(indices).collect::<Vec<_>>().join(", "))
        };
        let reads: Vec<String> = distances.iter().map(|distance| element(0, distance)).collect();
        model(&self.loops(), &format!("{} = {}", element(1, &[0; 3]), reads.join(" + ")))
    }
}

const STYLES: [Style; 3] = [Style::Corners, Style::Counters, Style::Offsets];

#[test]
fn last_writes_in_tiles_match_enumeration_whether_or_not_the_tiling_is_legal() {
    for mut random in Random::cases(24) {
        let axes = &["x", "y"][..random.between(1, 2) as usize];
        let stencil = Stencil {
            axes,
            skew: random.between(0, 2),
            sizes: random.pick::<&[i64]>(&[&[2][..], &[3], &[4, 2]][..4 - axes.len()]),
            style: *random.pick(&STYLES),
            is_wavefront: axes.len() == 1 && random.one_in(3),
            is_in_place: random.one_in(2),
        };
        let model = stencil.model(&[axes.iter().map(|_| random.between(-1, 1)).collect()]);
        let [read, write] = [0, 1].map(|at| &model.accesses[at]);
        let flows = last_writes(&model, read, Conditional::Followed, &|_| true, &Basic::default());
        let flows = flows.unwrap().unwrap();
        let all = iterations(&model, [("m".into(), 4), ("n".into(), 4)].into(), 16);
        assert_eq!(all.len(), 4 * 3_usize.pow(axes.len() as u32));
        let cell = |access: &CellAccess, point| -> Vec<_> {
            access.cell.iter().flatten().map(|index| index.eval(&value_in(point))).collect()
        };
        for (at, reader) in all.iter().enumerate() {
            let last = all[..at].iter().rfind(|writer| cell(write, writer) == cell(read, reader));
            for writer in all.iter().map(Some).chain([None]) {
                let primed = writer.into_iter().flatten().map(|(name, value)| (name.primed(WRITER), *value));
                let pair: Point = reader.clone().into_iter().chain(primed).collect();
                let mut own = flows.iter().filter(|flow| flow.write.is_some() == writer.is_some());
                let is_seen = own.any(|flow| flow.pairs.contains(&value_in(&pair)).unwrap());
                assert_eq!(is_seen, writer == last, "seed {}: {pair:?}", random.seed);
            }
        }
    }
}

#[test]
fn last_writes_in_legal_tiles_take_little_work_and_have_one_case() {
    for style in STYLES {
        for (sizes, is_wavefront) in [(&[64, 8][..], false), (&[32], true)] {
            let is_in_place = is_wavefront;
            let stencil =
                Stencil { axes: &["x", "y", "z"], skew: 1, sizes, style, is_wavefront, is_in_place };
            let model = stencil.model(&[vec![0, 1, 0]]);
            let find = || {
                last_writes(&model, &model.accesses[0], Conditional::Followed, &|_| true, &Basic::default())
            };
            let (flows, cost) = budget::metered(find);
            assert_eq!(flows.unwrap().unwrap()[0].pairs.pieces().len(), 1);
            assert!(cost.work < 500_000, "{}", cost.work);
        }
    }
}

#[test]
fn flat_subscripts_have_the_digits_and_the_bounds_of_their_values() {
    let mut exact = BTreeMap::new();
    for mut random in Random::cases(60) {
        let mut pick = |choices: &[&str]| random.pick(choices).to_string();
        let loops = [
            ("i", "0 <= i < n"),
            ("j", &pick(&["0 <= j < m", "1 <= j < m - 1", "i <= j < i + m"])),
            ("k", "0 <= k < p"),
        ];
        let mut subscript = || {
            let row = pick(&["i", "(i - 1)", "(n - i)", "2*i", "minimum(i + 1, n - 1)"]);
            let column = pick(&["j", "j + 1", "j - 2", "m", "m - 1 - j", "j - i", "2*j"]);
            let form = pick(&[
                "R*m + C",
                "C + m*R",
                "C",
                "(R*m + C)*p + k",
                "R*m*p + (C)*p + k",
                "R*(m + 2) + C",
                "(R*m + C)*2 + 1",
            ]);
            form.replace('R', &row).replace('C', &column)
        };
        let statement = format!("a[{}] = a[{}]", subscript(), subscript());
        let model = model(&loops.map(|(name, condition)| (name.into(), condition.into())), &statement);
        let length = Expr::binary(BinaryOp::Mul, Expr::var("n"), Expr::var("m"));
        let accesses: Vec<&CellAccess> =
            model.uses(&"a".into()).filter(|it| !it.radices.is_empty()).collect();
        for cases in accesses.chunk_by(|a, b| a.number == b.number) {
            *exact.entry(cases[0].has_known_cell()).or_insert(0) += 1;
            let outside: Vec<_> = cases.iter().map(|it| it.flat_outside(model.kernel(), &length)).collect();
            for sizes in
                [[1, 1, 1], [2, 3, 2], [3, 2, 1], [2, 5, 2]].iter().filter(|_| cases[0].has_known_cell())
            {
                for point in
                    iterations(&model, ["n", "m", "p"].map(Name::new).into_iter().zip(*sizes).collect(), 8)
                {
                    let value = value_in(&point);
                    let holding =
                        cases.iter().zip(&outside).filter(|(it, _)| it.domain.contains(&value) == Some(true));
                    let [(access, outside)] = holding.collect::<Vec<_>>().try_into().ok().unwrap();
                    let index = access.expr.children()[0].eval(&value).unwrap();
                    let instance = model.instance(access, Prime::NONE);
                    let at = |aff: &Aff| instance.eval(aff, &point);
                    assert_eq!(
                        access.flat_cell(&at).and_then(|cell| at(cell[0].as_ref()?)),
                        Some(index),
                        "{statement} at {point:?}"
                    );
                    for (digit, radix) in access.cell[1..].iter().flatten().zip(&access.radices) {
                        assert!(
                            (0..at(radix).unwrap()).contains(&at(digit).unwrap()),
                            "{statement} at {point:?}"
                        );
                    }
                    let is_outside = !(0..sizes[0] * sizes[1]).contains(&index);
                    assert!(
                        outside.iter().all(|it| it.contains(&value) == Some(is_outside)),
                        "{statement} at {point:?}"
                    );
                }
            }
        }
    }
    assert!(2 * exact[&true] > exact[&false], "{exact:?}");
}
