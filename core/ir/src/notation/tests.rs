use base::Cause;
use base::sets::Set;

use super::*;

fn text(source: &str) -> Text {
    Text::synthetic(source, Span::new(1, 2))
}

fn listing(source: &str) -> Result<Listing> {
    let mut listing = Listing::default();
    listing.read(&text(source))?;
    listing.finish().map(|()| listing)
}

/// The values of `i` from -2 to 12 that a set holds when `n` is 10.
fn members(set: &Set) -> Vec<i64> {
    (-2..13).filter(|&i| set.contains(&|name| Some(if name == "n" { 10 } else { i })) == Some(true)).collect()
}

#[test]
fn expressions_group_as_in_python() {
    for (written, read) in [
        ("a*b//2", "a*b // 2"),
        ("a*(b//2)", "a*(b // 2)"),
        ("-a**-b**c", "-a**(-b**c)"),
        ("2**-a*b", "2**(-a)*b"),
        ("0 < k <= 5 < m", "0 < k and k <= 5 and 5 < m"),
        ("not a == b or c and d", "not (a == b) or c and d"),
        ("(k & 1) == 0", "k & 1 == 0"),
        ("if(c, a, b) if (p) else q if r else s", "(a if c else b) if p else q if r else s"),
        ("1.f + .5 + 1e-3 + 2j + 0x1F + True", "1.0f + 0.5 + 0.001 + 2.0j + 31 + True"),
        ("a$near[i, j].x + b[[i]] + c[()] + f$far(1)", "a$near[i, j].x + b[[i]] + c + f$far(1)"),
        ("f([j]: a[i, j], b[1:, ::-1])", "f([j]: a[i, j], b[1:, ::-1])"),
        ("reduce(sum, [i, j], a) + simul_reduce(max, k, b)", "sum((i, j), a) + simul_reduce(max, k, b)"),
        ("reduce(segmented(sum), k, a[k], s[k])", "reduce(segmented(sum), k, a[k], s[k])"),
        ("argmax(k, (a[k], k))", "argmax(k, a[k], k)"),
        ("note + order + iffy", "note + order + iffy"),
    ] {
        assert_eq!(parse_expr(&text(written)).unwrap().to_string(), read);
    }
}

#[test]
fn domains_hold_the_right_points() {
    let cases: [(&str, &[i64]); 14] = [
        ("[n] -> { [i] : 7 <= i < n }", &[7, 8, 9]),
        ("{[i]: 0 <= 3i < n}", &[0, 1, 2, 3]),
        ("{[i]: 0 <= i, i + 7 < n}", &[0, 1, 2]),
        ("{[i]: 0 <= i < n/4}", &[0, 1, 2]),
        ("{[i]: 0 <= i < floor(n/4)}", &[0, 1]),
        ("{[i]: [n/4] <= i <= ceil(n/3)}", &[2, 3, 4]),
        ("{[i]: 0 <= i < n && (i + 1) mod 4 = 0}", &[3, 7]),
        ("{[i]: 0 <= i < n and i % 4 == 0}", &[0, 4, 8]),
        ("{[i]: 0 <= i < n and exists q: i = 5q + 2}", &[2, 7]),
        ("{[i]: exists (q = floor(i/2): 2q = i and 0 < q < 3)}", &[2, 4]),
        ("{[i]: 0 <= i < 5 and not (i = 1 or i = 3)}", &[0, 2, 4]),
        ("{[i]: max(-1, n - 12) <= i < min(n, 2) and i != 0}", &[-1, 1]),
        ("{[i]: -2(i - 1) > -(3) and (i) >= 1}", &[1, 2]),
        ("{S[i = 8:n]}", &[8, 9, 10]),
    ];
    for (domain, points) in cases {
        assert_eq!(members(&parse_domain(&text(domain)).unwrap().set), points, "{domain}");
    }
    for empty in ["{:}", "{[]:}", "{ [] }", "[n] -> { : true }"] {
        assert!(parse_domain(&text(empty)).unwrap().inames.is_empty());
    }
    let (inputs, outputs, set) = parse_map(&text("{[n] -> [i]: 2i = n}")).unwrap();
    assert_eq!((inputs[0].name.as_str(), outputs[0].name.as_str(), members(&set)), ("n", "i", vec![5]));
}

#[test]
fn blocks_pass_their_loops_conditions_and_attributes_on() {
    let source =
        "for i, j  # loops\r\n\tif a\n  with {tags=t, dep=x}\n b += (1 +\n 2) * \\\n 3 {id=x, dep=y:z}\n end
                  elif c\n <float32> t, <> u = f(1)\n else\n ... lbarrier\n end\n end\n g(p) := p";
    let listing = listing(source).unwrap();
    let [update, several, barrier] = listing.instructions.as_slice() else { panic!("three statements") };
    let conditions =
        |of: &Instruction| of.attributes.predicates.iter().map(|it| it.to_string()).collect::<Vec<_>>();
    assert_eq!(conditions(barrier), ["not a", "not c"]);
    assert_eq!((update.attributes.depends_on.len(), update.attributes.tags.len()), (3, 1));
    assert!(
        matches!(&update.action, crate::kernel::Action::Assign { value, .. } if value.to_string() == "b + (1 + 2)*3")
    );
    assert_eq!((several.declares.len(), several.attributes.nesting.len(), listing.rules.len()), (2, 2, 1));
}

#[test]
fn groupings_that_loopy_reads_otherwise_are_recorded() {
    let listing = listing("a = i*(i + 1)//2 + (i*j)//2\nb = 0 < k < 5\nc = k & 1 == 0").unwrap();
    let loopys: Vec<String> =
        listing.departures.iter().map(|(_, departure)| departure.loopys.to_string()).collect();
    assert_eq!(loopys, ["i*((i + 1) // 2)", "(0 < k) < 5", "k & (1 == 0)"]);
}

#[test]
fn mistakes_are_named() {
    for (source, message) in [
        ("a[i] = (b + 1", "`(` is never closed"),
        ("a[i) = 1", "`[` is not closed"),
        ("a = 2b", "`2b` is not a number"),
        ("a = b c", "`c` is unexpected"),
        ("a = b +", "ends too early"),
        ("a = 2 × b", "`×` is unexpected"),
        ("a(i) = 1", "cannot be assigned to"),
        ("a = 1 {idd=x}", "did you mean `id`"),
        ("a = sum(b[i])", "needs the inames"),
        ("for i\na = 1", "has no `end`"),
        ("end", "closes no block"),
        ("for i\nelse\nend", "follows no `if`"),
        ("... barrier", "did you mean"),
    ] {
        let error = listing(source).err().expect(source);
        assert!(error.message.contains(message), "{source}: {}", error.message);
    }
    for (domain, message) in [
        ("{[i]: i < n*m}", "not affine"),
        ("{[i]: i}", "a condition is needed"),
        ("[i]: i < n", "unexpected"),
    ] {
        let error = parse_domain(&text(domain)).unwrap_err();
        assert!(error.message.contains(message), "{domain}: {}", error.message);
    }
}

#[test]
fn text_past_a_limit_is_refused() {
    let chained = (0..30).fold("x".to_owned(), |inner, _| format!("(0 < {inner} < 1)"));
    for value in
        ["(".repeat(999) + "1" + &")".repeat(999), "-".repeat(9999) + "1", "a + ".repeat(900) + "a", chained]
    {
        assert_eq!(parse_expr(&text(&value)).unwrap_err().cause, Cause::Limit);
    }
    let alternatives: String = (0..20).map(|k| format!("(a{k} = 0 or a{k} = 2) and ")).collect();
    for condition in ["exists a: ".repeat(999), alternatives] {
        assert_eq!(parse_condition(&text(&(condition + "true"))).unwrap_err().cause, Cause::Limit);
    }
    assert_eq!(listing(&"if a\n".repeat(99)).err().unwrap().cause, Cause::Limit);
}

#[test]
fn a_mistake_deep_in_brackets_is_found_without_going_back() {
    for (open, close) in [("(", ")"), ("f(", ")"), ("a[", "]"), ("a[[", "]]"), ("if(", ")")] {
        assert!(listing(&format!("x = {}?{}", open.repeat(15), close.repeat(15))).is_err());
    }
    for open in ["(", "min(", "exists (a: "] {
        assert!(parse_condition(&text(&format!("{}?{}", open.repeat(30), ")".repeat(30)))).is_err());
    }
}

#[test]
fn globs_match_as_a_shell_does() {
    assert!(
        glob("load_*", "load_") && glob("*a*a*", "banana") && glob("s?[0-3]", "st2") && glob("[!x]y", "ay")
    );
    assert!(!glob("load", "load_0") && !glob("s[0-3]", "s4") && !glob("a?", "a"));
}
