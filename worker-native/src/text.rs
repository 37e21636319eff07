//! Reading the text of a source or of a header.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use loopscope_core::{Diagnostic, Span};

/// Reading stops here, well past the longest script that the compiler takes.
const MAX_BYTES: u64 = 16 << 20;

pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    let name = path.display().to_string();
    let bytes = File::open(path).and_then(read_bytes);
    decode(
        &name,
        bytes.map_err(|error| Diagnostic::error(Span::NONE, format!("cannot read {name}: {error}")))?,
    )
}

pub fn read_bytes(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn decode(name: &str, bytes: Vec<u8>) -> Result<String, Diagnostic> {
    let unread = |why: String| Diagnostic::error(Span::default(), format!("cannot read {name}: {why}"));
    if bytes.len() as u64 > MAX_BYTES {
        return Err(unread(format!("it is longer than {} MiB", MAX_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        unread(format!("line {line} is not text in UTF-8")).hint("save it as UTF-8")
    })
}
