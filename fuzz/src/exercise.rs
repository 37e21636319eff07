//! What must hold for any text at all. The mutation tests of `worker-native` share this file.

use loopscope_core::{Cause, Diagnostic, Document, Target};

/// Compiles a script for every target, and judges it. Gives the document if that found no error.
pub fn script(text: &str) -> Option<Document> {
    let document = Document::new(text);
    let mut found = document.check().diagnostics;
    if let Ok(last) = document.last_step() {
        for target in [Target::OpenCl, Target::C, Target::Wgsl, Target::Cuda] {
            found.extend(document.generate(last, target).err());
        }
    }
    found.iter().for_each(|it| diagnostic(text, it));
    (!found.iter().any(Diagnostic::is_error)).then_some(document)
}

/// It blames the text and not the compiler, at a place that the text has.
pub fn diagnostic(text: &str, diagnostic: &Diagnostic) {
    assert_ne!(diagnostic.cause, Cause::Internal, "{}", diagnostic.message);
    for span in diagnostic.related.iter().map(|label| label.span).chain([diagnostic.span]) {
        let place = text.get(span.start as usize..span.end as usize);
        assert!(place.is_some(), "{span:?} is no place in the text: {}", diagnostic.message);
    }
}
