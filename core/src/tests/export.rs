//! `tests/peer/compare.py --export` runs exported scripts under real loopy.

use base::{Cause, Result};
use ir::data::Arrays;

use crate::Document;
use crate::host::{Request, Run};
use crate::reference::entries;

fn export(source: &str) -> Result<String> {
    let document = Document::new(source);
    document.export_for_loopy(document.last_step()?)
}

fn statement(text: &str) -> Result<String> {
    export(&format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < n}}', '{text}', [lp.GlobalArg('k', np.int32, shape='n'), ...])"
    ))
}

#[test]
fn what_loopy_would_misread_is_made_explicit() {
    let cases = [
        ("k[i] = i*(i + 1)//2", "(i*(i + 1)) // 2"),
        ("k[i] = 1 if 0 < i < 5 else 0", "(0 < i) and (i < 5)"),
        ("k[i] = 1 if i & 1 == 0 else 0", "((i & 1) // 1) == 0"),
        ("k[i] = 1 if i ^ n else 0", "((i ^ n) // 1) != 0"),
        ("y[i] = 0.5f*((i - n) ^ 3)", "to_float32(((i - n) ^ 3) // 1)"),
        ("k[i] = (i < 2) != (i == n)", "to_int32(i < 2) != to_int32(i == n)"),
        ("k[i] = max(uint32(i) - 3, k[i])", "to_int64(to_uint32(to_uint32(i) - to_uint32(3)))"),
        ("k[i] = min(k[i] if i > 1 else 2, 3)", "minimum((k[i] if (i > 1) else 2), 3)"),
        ("k[i] += min(k[i], 3)", "k[i] = k[i] + minimum(k[i], 3)"),
        ("k[i] = 0.5f*i", "to_int32(0.5f*to_float32(i))"),
    ];
    for (text, wanted) in cases {
        let script = statement(text).unwrap();
        assert!(script.contains(wanted), "{text}\n{script}");
    }
}

#[test]
fn the_order_of_loops_is_written_out() {
    let script =
        export("knl = lp.split_iname(lp.make_kernel('{[z, a]: 0 <= z, a < n}', 'x[z, a] = 1'), 'a', 4)")
            .unwrap();
    assert!(script.contains("lp.prioritize_loops(knl, \"z, a_outer, a_inner\")"), "{script}");
}

#[test]
fn a_function_that_loopy_lacks_is_refused() {
    let error = statement("y[i] = fmod(x[i], 2)").unwrap_err();
    assert_eq!(
        (error.cause, error.message.as_str()),
        (Cause::Target, "loopy cannot express the function `fmod`")
    );
}

#[test]
fn an_exported_example_computes_what_the_example_does() {
    let same_results = |source: &str| -> Result<bool> {
        let original = Run::new(&Document::new(source), None, &Request::default(), Arrays::new())?;
        let mut given = original.inputs().clone();
        given.retain(|name, _| !original.scheduled().data_lengths.contains_key(name.as_str()));
        let exported = Run::new(&Document::new(&export(source)?), None, &Request::default(), given)?;
        Ok(exported.interpret()? == original.interpret()?)
    };
    // loopy has no 16-bit floats.
    let results = entries()
        .into_iter()
        .filter(|entry| !entry.example.contains("float16"))
        .map(|entry| (entry.name, same_results(&entry.example).map_err(|error| error.message.clone())));
    let faults: Vec<_> = results.filter(|(_, same)| *same != Ok(true)).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}
