//! The answers to lessons, as scripts for the tests of generated code, native and in the browser.

/// The lesson with each of its right answers.
pub fn solved(lesson: &str, answers: &str) -> Vec<String> {
    let right = answers.split("\n\n").filter(|answer| answer.starts_with("# Right"));
    right.map(|answer| format!("{lesson}{answer}\n")).collect()
}
