//! Every query is held against enumeration on random sets. `SEED` and `CASES` choose other and more.

use std::collections::BTreeSet;

use super::*;
use crate::random::Random;

const NAMES: [&str; 3] = ["x", "y", "z"];
const RADIUS: i64 = 4;

fn var(name: &str) -> Aff {
    Aff::var(name)
}

fn range(aff: Aff, end: impl Into<Aff>) -> Basic {
    [Constraint::ge(&aff, 0), Constraint::lt(aff, end)].into_iter().collect()
}

fn random_aff(random: &mut Random, depth: u32) -> Aff {
    let mut aff = Aff::from(random.between(-6, 6));
    for name in NAMES {
        aff = aff + var(name) * *random.pick(&[0, 0, 0, 1, 1, -1, -1, 2, -2, 3, -5, 7]);
    }
    match random.between(0, 7) {
        0 if depth > 0 => aff + random_aff(random, depth - 1).floor_div(random.between(2, 5)),
        1 if depth > 0 => aff.modulo(random.between(2, 4)) - random.between(0, 1),
        _ => aff,
    }
}

fn random_basic(random: &mut Random) -> Basic {
    (0..random.between(1, 3)).map(|_| Constraint::new(random_aff(random, 2), random.one_in(5))).collect()
}

fn random_set(random: &mut Random) -> Set {
    (0..random.between(1, 2)).map(|_| random_basic(random)).collect()
}

fn cube() -> Basic {
    NAMES.iter().fold(Basic::default(), |all, name| all.and(&range(var(name) + RADIUS, 2 * RADIUS + 1)))
}

fn grid() -> impl Iterator<Item = [i64; 3]> {
    let axis = || -RADIUS..=RADIUS;
    axis().flat_map(move |x| axis().flat_map(move |y| axis().map(move |z| [x, y, z])))
}

fn at(point: [i64; 3]) -> impl Fn(&Name) -> Option<i64> {
    move |name| point.get(usize::from(name.as_bytes()[0].checked_sub(b'x')?)).copied()
}

fn points(set: &Set) -> Vec<[i64; 3]> {
    grid().filter(|point| set.contains(&at(*point)) == Some(true)).collect()
}

/// Runs `check` on bounded random sets. A few may be too hard, but none may be answered wrongly.
fn for_random_sets(check: impl Fn(&mut Random, &Set, &[[i64; 3]]) -> Solved<()>) {
    let (mut cases, mut too_hard) = (0, 0);
    for mut random in Random::cases(150) {
        let set = random_set(&mut random).and(&cube().into());
        too_hard += usize::from(check(&mut random, &set, &points(&set)).is_err());
        cases += 1;
    }
    assert!(too_hard * 50 <= cases, "{too_hard} of {cases} were too hard");
}

#[test]
fn emptiness_samples_and_extremes_match_enumeration() {
    for_random_sets(|random, set, inside| {
        assert_eq!(set.is_empty()?, inside.is_empty(), "{set}");
        let sample = set.sample(&NAMES.map(Name::new))?.map(|point| NAMES.map(|name| point[name]));
        assert_eq!(sample, inside.iter().copied().min_by_key(|p| p.map(|v| (v.abs(), v < 0))), "{set}");
        let aff = random_aff(random, 1);
        let values = || inside.iter().filter_map(|point| aff.eval(&at(*point)));
        assert_eq!((set.min(&aff)?, set.max(&aff)?), (values().min(), values().max()), "{aff} on {set}");
        Ok(())
    });
}

#[test]
fn intersection_matches_enumeration() {
    for_random_sets(|random, set, inside| {
        let (a, b) = (random_set(random), random_set(random).or(&random_set(random)));
        let in_both = |point: &[i64; 3]| [&a, &b].iter().all(|set| set.contains(&at(*point)) == Some(true));
        let expected: Vec<_> = inside.iter().copied().filter(in_both).collect();
        let common = Set::intersection(&[set, &a, &b])?;
        assert_eq!(points(&common), expected, "{set} with {a} and {b}");
        assert!(common.pieces().iter().all(|piece| !points(&piece.clone().into()).is_empty()), "{common}");
        assert_eq!(Set::overlap(&[&a, set, &b])?, !expected.is_empty(), "{set} with {a} and {b}");
        Ok(())
    });
}

#[test]
fn projection_matches_enumeration() {
    for_random_sets(|random, set, inside| {
        let kept = random.between(1, 2) as usize;
        let gone: Vec<Name> = NAMES[kept..].iter().map(Name::new).collect();
        let expected: Vec<_> = grid().filter(|p| inside.iter().any(|q| p[..kept] == q[..kept])).collect();
        let projection = set.project_out(&gone)?;
        assert!(!gone.iter().any(|name| projection.mentions(name)));
        assert_eq!(points(&projection), expected, "{gone:?} from {set}");
        let shadows: Solved<Set> = set.pieces().iter().map(|piece| piece.shadow(&gone)).collect();
        let shadows = shadows?;
        assert!(expected.iter().all(|point| shadows.contains(&at(*point)) == Some(true)), "{set}");
        if let Some(value) = set.solve_for(&Name::new("y"), &[Name::new("z")])? {
            assert!(!value.mentions(&"y".into()) && !value.mentions(&"z".into()));
            assert!(inside.iter().all(|point| value.eval(&at(*point)) == Some(point[1])), "{set}");
        }
        Ok(())
    });
}

#[test]
fn difference_gist_and_hull_match_enumeration() {
    for_random_sets(|random, set, inside| {
        let other = random_set(random);
        let outside: Vec<_> =
            inside.iter().copied().filter(|p| other.contains(&at(*p)) == Some(false)).collect();
        assert_eq!(points(&set.subtract(&other)?), outside, "{set} without {other}");
        assert_eq!(set.is_subset(&other)?, outside.is_empty(), "{set} in {other}");
        let context = random_basic(random).and(&cube());
        let within = |set: &Set| points(&set.and(&context.clone().into()));
        let expected = within(&other);
        assert_eq!(within(&other.gist(&context)?), expected, "{other} given {context}");
        let hull = other.hull(&context)?;
        assert!(expected.iter().all(|point| hull.contains(&at(*point)) == Some(true)), "{other}");
        Ok(())
    });
}

#[test]
fn counts_match_enumeration() -> Solved<()> {
    for mut random in Random::cases(40) {
        let mut piece =
            |depth| cube().with(Constraint::new(random_aff(&mut random, depth), random.one_in(5)));
        let set: Set = [piece(1), piece(0)].into_iter().collect();
        let inside = points(&set).len() as f64;
        assert_eq!(set.count()?, inside, "{set}");
        assert!(set.most_points(&NAMES.map(Name::new))? >= inside, "{set}");
        assert_eq!(set.estimate(8.0)? > 0.0, inside > 0.0, "{set}");
    }
    Ok(())
}

#[test]
fn a_lattice_holds_just_the_integer_combinations_of_its_points() -> Solved<()> {
    for mut random in Random::cases(60) {
        let mut lattice = Lattice::new(NAMES.map(Name::new).into());
        assert!(lattice.constraints().is_empty()?);
        let mut added: Vec<[i64; 3]> = Vec::new();
        for _ in 0..4 {
            let point = NAMES.map(|_| random.between(-2, 2));
            lattice.add(&NAMES.map(Name::new).into_iter().zip(point).collect())?;
            added.push(point);
            // Some order of the steps to a point of the grid never strays far from it.
            let (mut reached, mut open) = (BTreeSet::from([added[0]]), vec![added[0]]);
            while let Some(from) = open.pop() {
                for (other, sign) in added.iter().flat_map(|other| [(other, 1), (other, -1)]) {
                    let next = [0, 1, 2].map(|axis| from[axis] + sign * (other[axis] - added[0][axis]));
                    if next.iter().all(|it| it.abs() <= 12) && reached.insert(next) {
                        open.push(next);
                    }
                }
            }
            let expected: Vec<_> = grid().filter(|point| reached.contains(point)).collect();
            assert_eq!(points(&lattice.constraints().into()), expected, "{added:?}");
        }
    }
    Ok(())
}

/// Thin slabs at a slant, which often hold rational points and no integer one.
fn random_slabs(random: &mut Random, names: &[&str]) -> Basic {
    let mut slabs = Basic::default();
    for _ in 0..random.between(2, 4) {
        let term = |sum: Aff, name: &&str| sum + var(name) * random.between(-13, 13);
        let aff = names.iter().fold(Aff::default(), term) + random.between(-20, 20);
        slabs = match random.one_in(4) {
            true => slabs.with(Constraint::ge(aff, 0)),
            false => slabs.and(&range(aff, random.between(2, 12))),
        };
    }
    slabs
}

#[test]
fn thin_sets_match_enumeration_in_any_basis_and_with_unbounded_directions() -> Solved<()> {
    let (mut empty, mut inhabited) = (0, 0);
    for mut random in Random::cases(400) {
        let slabs = random_slabs(&mut random, &NAMES).and(&cube());
        let inside = points(&slabs.clone().into());
        // Any values of the others leave `u` and `v` room, and shears only rename the points.
        let mut set = Set::from(slabs.clone());
        for (u, v) in [(5, -3), (-4, 3), (2, 7)] {
            set = set.with(Constraint::ge(var("u") * u + var("v") * v, random_aff(&mut random, 0)));
        }
        let names = ["x", "y", "z", "u", "v", "w"];
        for _ in 0..random.between(0, 12) {
            let (name, other, times) = (*random.pick(&names), *random.pick(&names), random.between(-2, 2));
            set =
                set.substitute(&|own| (own == name && own != other).then(|| var(name) + var(other) * times));
        }
        assert_eq!(set.is_empty()?, inside.is_empty(), "{set}");
        let found = set.sample(&[])?.map(|point| set.contains(&|name| point.get(name).copied()));
        assert_eq!(found, (!inside.is_empty()).then_some(Some(true)), "{set}");
        let gist = slabs.gist(&Basic::default())?;
        assert_eq!(points(&gist.into()), inside, "{slabs}");
        *(if inside.is_empty() { &mut empty } else { &mut inhabited }) += 1;
    }
    assert!(empty > inhabited / 4 && inhabited > empty / 4, "{empty} empty and {inhabited} inhabited");
    Ok(())
}

#[test]
fn a_gist_of_many_constraints_keeps_just_those_that_matter() -> Solved<()> {
    for mut random in Random::cases(60) {
        let all: Basic = (0..12).map(|_| Constraint::ge(random_aff(&mut random, 1), -9)).collect();
        let within = |basic: &Basic| points(&basic.clone().into());
        let (gist, inside) = (all.gist(&cube())?, within(&all));
        assert_eq!(within(&gist), inside, "{all}");
        for dropped in gist.constraints() {
            let rest = gist.constraints().iter().filter(|it| *it != dropped).cloned().collect();
            assert_ne!(within(&rest), inside, "{all}");
        }
    }
    Ok(())
}

#[test]
fn an_estimate_takes_no_longer_for_a_larger_set() {
    let triangle = Set::from(range(var("i"), 1 << 30).and(&range(var("j"), var("i") + 1)));
    assert_eq!(with_budget(10_000, || triangle.estimate(8.0)), Ok(2f64.powi(59)));
    let open = Set::from(range(var("i"), 10).with(Constraint::ge(var("j"), var("i"))));
    assert_eq!((open.estimate(8.0), open.count()), (Ok(80.0), Ok(f64::INFINITY)));
}

#[test]
fn renaming_is_substitution_even_where_names_merge() {
    for mut random in Random::cases(300) {
        let (set, to) = (random_set(&mut random), NAMES.map(|_| Name::new(random.pick(&NAMES))));
        let to = |name: &Name| to[usize::from(name.as_bytes()[0] - b'x')];
        assert_eq!(set.renamed(&to), set.substitute(&|name| Some(Aff::var(to(name)))), "{set}");
    }
}

#[test]
fn projections_come_out_in_plain_form() -> Solved<()> {
    let tiled = range(var("o") * 16 + var("i"), var("n")).and(&range(var("i"), 16));
    assert_eq!(Set::from(tiled.clone()).project_out(&["o".into(), "i".into()])?.to_string(), "n >= 1");
    assert_eq!(tiled.shadow(&["i".into()])?.to_string(), "n >= 1 and o >= 0 and 16*o < n");
    let strided = Set::from(Constraint::eq(var("i"), var("q") * 5 + 2));
    assert_eq!(strided.project_out(&["q".into()])?.to_string(), "(i + 3) mod 5 = 0");
    Ok(())
}

#[test]
fn gist_uses_divisibility_and_merges_pieces() -> Solved<()> {
    let guard = Basic::default().with(Constraint::lt(var("o") * 16 + var("i"), var("n")));
    let tile = range(var("i"), 16).and(&range(var("o") * 16, var("n")));
    assert_eq!(guard.gist(&tile)?, guard);
    assert_eq!(guard.gist(&tile.with(Constraint::eq(var("n").modulo(16), 0)))?, Basic::default());
    let halves: Set = [range(var("i"), 4), range(var("i") - 4, 4)].into_iter().collect();
    assert_eq!(halves.gist(&Basic::default())?.to_string(), "i >= 0 and i <= 7");
    Ok(())
}

#[test]
fn digits_are_solved_for() -> Solved<()> {
    let digits = range(var("b"), 4).and(&range(var("c"), 4));
    let set = Set::from(digits.with(Constraint::eq(var("x"), var("a") * 16 + var("b") * 4 + var("c"))));
    for (name, expected) in [("a", 1), ("b", 2), ("c", 3)] {
        let value = set.solve_for(&name.into(), &["a", "b", "c"].map(Name::new))?;
        assert_eq!(value.and_then(|value| value.eval(&at([27, 0, 0]))), Some(expected));
    }
    Ok(())
}

#[test]
fn unbounded_sets_have_no_extreme() {
    let set = Set::from(range(var("i"), var("n")));
    assert_eq!((set.min(&var("n")), set.max(&var("i"))), (Ok(Some(1)), Ok(None)));
}

#[test]
fn overflow_and_a_spent_budget_give_up() {
    let huge = Set::from(Constraint::ge(var("i") * i64::MAX * 2, 0));
    assert_eq!(huge.is_empty(), Err(TooHard));
    assert_eq!(with_budget(1, || cube().is_empty()), Err(TooHard));
    assert_eq!(cube().is_empty(), Ok(false));
}

/// Nests over `i`, `j` and `k` inside a box, with the bounds, strides and tiles that loops have, in `m` and `n`.
fn random_nest(random: &mut Random) -> Set {
    let aff = |random: &mut Random| {
        let terms = ["i", "j", "k", "m", "n"]
            .map(|name| var(name) * *random.pick(&[0, 0, 0, 0, 1, 1, -1, -1, 2, -3]));
        terms.into_iter().fold(Aff::from(random.between(-3, 3)), |sum, term| sum + term)
    };
    let piece = |random: &mut Random| {
        let tile = random.between(2, 4);
        let nest = match random.between(0, 2) {
            0 => range(var("i"), var("n")).and(&range(var("j"), var("m"))),
            1 => range(var("i") * tile + var("j"), var("n")).and(&range(var("j"), tile)),
            _ => range(var("j"), var("n")).and(&range(var("j") - var("i") * tile, tile)),
        };
        let extra = (0..random.between(0, 2)).map(|_| match random.between(0, 7) {
            0 => Constraint::eq(aff(random), 0),
            1 => Constraint::eq(aff(random).modulo(random.between(2, 3)), 0),
            2 => Constraint::ge(aff(random).floor_div(2), var("k")),
            _ => Constraint::ge(aff(random), 0),
        });
        nest.and(&extra.collect()).and(&range(var("k"), var(["m", "n", "j"][random.between(0, 2) as usize])))
    };
    (0..random.between(1, 2)).map(|_| piece(random)).collect()
}

#[test]
fn formulas_and_their_cases_match_enumeration() {
    const NEST: [&str; 5] = ["i", "j", "k", "m", "n"];
    let (mut cases, mut too_hard) = (0, 0);
    for mut random in Random::cases(80) {
        let set = random_nest(&mut random);
        cases += 1;
        let Ok(formula) = set.formula(&["i", "j", "k"].map(Name::new)) else {
            too_hard += 1;
            continue;
        };
        let shown = with_budget(300_000, || formula.cases(&Basic::default()));
        for _ in 0..6 {
            let (m, n) = (random.between(-1, 8), random.between(-1, 8));
            let at = |[i, j, k]: [i64; 3]| {
                move |name: &Name| Some([i, j, k, m, n][NEST.iter().position(|own| name == *own)?])
            };
            let all = (0..8 * 8 * 8).map(|at| [at / 64, at / 8 % 8, at % 8]);
            let expected = all.filter(|point| set.contains(&at(*point)) == Some(true)).count() as i128;
            let sizes = at([0; 3]);
            assert_eq!(formula.value(&sizes), Some(expected), "{set} at m = {m}, n = {n}");
            if let Ok(shown) = &shown {
                let holding = shown.iter().filter(|(region, _)| region.contains(&sizes) == Some(true));
                let values: Vec<_> = holding.map(|(_, sum)| sum.value(&sizes)).collect();
                assert_eq!(values, [Some(expected)], "the cases of {set} at m = {m}, n = {n}");
            }
        }
    }
    assert!(too_hard * 10 <= cases, "{too_hard} of {cases} were too hard");
}

#[test]
fn formulas_are_written_as_people_would() {
    let positive = Basic::default().with(Constraint::gt(var("n"), 0));
    let text = |nest: Basic, context: &Basic| {
        let vars: Vec<Name> = nest.vars().into_iter().filter(|name| name != "n").collect();
        Set::from(nest).formula(&vars).unwrap().text(context, Notation::Python)
    };
    let tiled = |name: &str, tile: &str| var(tile) * 16 + var(name);
    let tiles = range(tiled("i", "a"), var("n")).and(&range(var("i"), 16));
    let triangle = tiles.and(&range(tiled("j", "b"), tiled("i", "a") + 1)).and(&range(var("j"), 16));
    assert_eq!(text(triangle, &positive), "n**2/2 + n/2");
    assert_eq!(text(range(var("i"), var("n") - 1), &positive), "n - 1");
    assert_eq!(text(range(var("i"), var("n") - 2), &positive), "n - 2 if n >= 3 else 0");
    let strided = range(var("i"), var("n")).with(Constraint::eq(var("i").modulo(4), 0));
    assert_eq!(text(strided.clone(), &positive), "((n + 3)//4)");
    assert_eq!(text(strided, &positive.clone().with(Constraint::eq(var("n").modulo(4), 0))), "n/4");
    let board = range(var("i"), var("n")).and(&range(var("j"), var("n")));
    let black = board.with(Constraint::eq((var("i") + var("j")).modulo(2), 1));
    assert_eq!(text(black, &positive), "2*(n//2)*((n + 1)//2)");
    assert_eq!(Set::from(Constraint::ge(var("i"), 0)).formula(&["i".into()]), Err(TooHard));
}
