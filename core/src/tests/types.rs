//! The rules of types, seen through scripts.

use ir::Target;
use ir::data::Arrays;

use crate::Document;
use crate::host::{Request, Run};

/// Each letter is an input of one type.
const INPUTS: &str =
    "b int8 c uint8 h int16 k int32 u uint32 l int64 q uint64 x float32 d float64 z complex64 w complex128";

/// A script in which `out` has the type `target`, or an open one if that is empty.
fn script(body: &str, target: &str) -> String {
    let words: Vec<&str> = INPUTS.split(' ').collect();
    let inputs: String =
        words.chunks(2).map(|pair| format!("lp.ValueArg('{}', np.{}), ", pair[0], pair[1])).collect();
    let out = if target.is_empty() {
        String::new()
    } else {
        format!("lp.GlobalArg('out', np.{target}, shape=(1,)), ")
    };
    format!("knl = lp.make_kernel('{{[i]: 0 <= i < 4}}', \"\"\"{body}\"\"\", [{inputs}{out}...])")
}

/// The type and value of `out` with k = -7, u = 3 and x = 2.5.
fn result(body: &str, target: &str) -> (String, String) {
    let params = [("k", -7.0), ("u", 3.0), ("x", 2.5)].map(|(name, value)| (name.to_owned(), value));
    let run = Run::new(
        &Document::new(&script(body, target)),
        None,
        &Request { params: params.into(), seed: 0 },
        Arrays::new(),
    );
    let outputs =
        run.and_then(|run| run.interpret()).unwrap_or_else(|error| panic!("{body}: {}", error.message));
    let preview = outputs["out"].preview("out", 1);
    (preview.dtype, preview.values.concat())
}

/// The file holds the types that loopy 2025.2's `add_and_infer_dtypes` gives to `out`.
#[test]
fn inferred_types_are_those_of_loopy() {
    let rows = include_str!("loopy_types.txt").lines().map(|line| line.rsplit_once(": ").unwrap());
    let found = rows.map(|(value, theirs)| (value, result(&format!("out[0] = {value}"), "").0, theirs));
    assert_eq!(found.filter(|(_, ours, theirs)| ours != theirs).collect::<Vec<_>>(), []);
}

#[test]
fn a_16_bit_float_meets_others_as_in_numpy_and_is_computed_in_float32() {
    for (value, target, expected) in [
        ("float16(x)*float16(k) + 1", "", ("float16", "-16.5")),
        ("sqrt(bfloat16(x))/int8(k)", "", ("bfloat16", "-0.226")),
        ("float16(x) + bfloat16(x)", "", ("float32", "5.0")),
        ("float16(x)*k", "", ("float32", "-17.5")),
        ("float16(x)*u", "", ("float64", "7.5")),
        ("sum(i, float16(2048 if i == 0 else 0.75))", "", ("float16", "2050.0")),
        ("float16(2048) + 1 - 2048", "float16", ("float16", "1.0")),
        ("float16(300)*float16(300)", "float32", ("float32", "90000.0")),
        ("float16(300)*float16(300)", "float16", ("float16", "inf")),
        ("float16(x) == 2.5001", "bool", ("bool", "False")),
        ("1.00048828126", "float16", ("float16", "1.001")),
    ] {
        let (dtype, text) = result(&format!("out[0] = {value}"), target);
        assert_eq!((dtype.as_str(), text.as_str()), expected, "{value}");
    }
}

#[test]
fn values_follow_python_and_the_documented_departures() {
    for (value, target, expected) in [
        ("0.5*k", "int32", "-3"),
        ("k/2", "int32", "-3"),
        ("k/-2", "int32", "3"),
        ("k/2", "float32", "-3.5"),
        ("k//2 + 10*(k % 2)", "int32", "6"),
        ("k//0 + k % (u - 3)", "int32", "0"),
        ("k << 33", "int32", "-14"),
        ("u - 4", "", "4294967295"),
        ("(k < u) + 2*(u < k)", "int32", "1"),
        ("abs(k) - 9", "float32", "-2.0"),
        ("k**-1 + k**2", "int32", "49"),
        ("(-x)**3", "float32", "-15.625"),
        ("-x % 2", "float32", "1.5"),
        ("2147483647 + 1", "", "2147483648"),
        ("sum(i, i > 0)", "", "3"),
        ("dot(make_float2(x, 1), make_float2(2, k)) + make_int4(1, 2, k, 4).s2", "", "-9.0"),
        ("sqrt(-4 + 0j)", "complex64", "0.0+2.0j"),
    ] {
        assert_eq!(result(&format!("out[0] = {value}"), target).1, expected, "{value}");
    }
    assert_eq!(result("<> f, <> e = frexp(x)\nout[0] = f + e", ""), ("float32".into(), "2.625".into()));
    assert_eq!(result("<> t = 0 {id=a}\nt = t + u {id=b, dep=a}\nout[0] = t {dep=b}", "").0, "uint32");
}

#[test]
fn a_32_bit_target_needs_no_wider_type() {
    for (value, target) in [
        ("sin(0.1*x) + k/3", "float32"),
        ("k/3", "int32"),
        ("u + k", "uint32"),
        ("x > 0.1 or k < u", "int32"),
    ] {
        let code =
            Document::new(&script(&format!("out[0] = {value}"), target)).generate(0, Target::OpenCl).unwrap();
        let body = code.text.rsplit_once("out[0]").unwrap().1;
        assert!(!body.contains("double") && !body.contains("long") && !body.contains("0.1 "), "{body}");
    }
}

#[test]
fn errors_name_their_cause() {
    for (value, words) in [
        ("sqr(x)", "did you mean `sqrt`"),
        ("atan2(x)", "takes 2 arguments"),
        ("z", "cannot become float32"),
        ("z < 1", "no order"),
        ("x ^ 2", "take integers"),
        ("x.y", "no fields"),
        ("make_float2(x, x).z", "no field `z`"),
        ("frexp(x) + 1", "2 results"),
        ("2**70", "64 bits"),
    ] {
        let document = Document::new(&script(&format!("out[0] = {value}"), "float32"));
        let error =
            document.last_step().and_then(|step| document.generate(step, Target::C)).map(drop).unwrap_err();
        assert!(error.message.contains(words), "{value}: {}", error.message);
    }
}

#[test]
fn a_step_that_defines_does_not_change_the_types_before_it() {
    let body = "<> t = 1 {id=one}\nt = t/4 {id=two, dep=one}\nout[0] = t {dep=two}";
    let document = Document::new(&(script(body, "") + "\nknl = lp.remove_instructions(knl, {'two'})"));
    let dtype = |step| document.scheduled(step).unwrap().kernel.variable(&"t".into()).unwrap().dtype.clone();
    assert_eq!([0, 1].map(|step| dtype(step).unwrap().to_string()), ["float64", "int32"]);
}

#[test]
fn a_type_that_a_copy_gives_a_temporary_is_compared_with_the_inferred_one() {
    for (dtype, verdict) in [("float64", check::Verdict::Preserves), ("float32", check::Verdict::Changes)] {
        let document = crate::Document::new(&format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < n}}', ['<> t = 2*a[i]', 'b[i] = t'], [lp.GlobalArg('a, b', np.float64, shape='n'), ...])
knl = knl.copy(temporary_variables={{'t': knl.temporary_variables['t'].copy(dtype=np.{dtype})}})"
        ));
        assert_eq!(document.check().steps[1].verdict, verdict, "{dtype}");
    }
}

#[test]
fn a_rule_hides_the_16_bit_conversion_of_its_name() {
    for name in ["float16", "bfloat16"] {
        let body =
            format!("{name}(p) := p + 1\ntwice(p) := {name}({name}(p))\nout[0] = twice(x) + {name}(x)");
        assert_eq!(result(&body, ""), result("out[0] = 8 + 0*x", ""));
    }
}
