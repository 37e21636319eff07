//! The fuzzer's entry point. The variable `PARSER` says what the bytes are.

#![cfg_attr(feature = "libfuzzer", no_main)]

mod exercise;

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use loopscope_core::{Document, Import, Language, link, script_from};

static PARSER: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("script") => script,
    Ok("c") => c,
    Ok("fortran") => fortran,
    Ok("link") => link,
    _ => panic!("set PARSER to script, c, fortran or link"),
});

libfuzzer_sys::fuzz_target!(|text: &str| PARSER(text));

/// Without libFuzzer, this replays the files that it is given, such as a finding.
#[cfg(not(feature = "libfuzzer"))]
fn main() -> std::io::Result<()> {
    std::env::args().skip(1).try_for_each(|file| std::fs::read_to_string(file).map(|text| PARSER(&text)))
}

/// Verdicts take far longer than parsing, so only one text in sixteen gets them.
fn script(text: &str) {
    if text.len().is_multiple_of(16) {
        exercise::script(text);
    } else {
        Document::new(text).diagnostics().iter().for_each(|found| exercise::diagnostic(text, found));
    }
}

fn c(text: &str) {
    match script_from(Language::C, text) {
        Ok(made) => script(&made),
        Err(error) => exercise::diagnostic(text, &error),
    }
}

/// As a file is read, which runs its `!$loopy` block, and as `import` reads it.
fn fortran(text: &str) {
    script(Import::from(Language::Fortran).script(text).as_str());
    script_from(Language::Fortran, text).err().inspect(|error| exercise::diagnostic(text, error));
}

/// No mutation passes the checksum, so the text is also tried as the contents of a sound link.
fn link(text: &str) {
    let data = URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), 1));
    for address in [text, &format!("#v1.{}.{data}", data.len())] {
        if let Ok(read) = link::decode(address) {
            let again = link::decode(&link::encode(&read)).expect("a link that we made opens");
            assert_eq!((again.source, again.step, again.seed), (read.source, read.step, read.seed));
        }
    }
}
