//! The comments around the optimiser's steps.

use super::Reasoned;

/// The characters after which a comment goes on in the next line.
const WIDTH: usize = 118;

pub fn purpose(text: &str) -> Vec<String> {
    comment("##", text)
}

impl Reasoned {
    pub(super) fn lines(&self) -> Vec<String> {
        let names =
            self.names.iter().flat_map(|(name, meaning)| comment("#  ", &format!("`{name}` is {meaning}.")));
        comment("#", &self.reason).into_iter().chain(names).chain([self.line.clone()]).collect()
    }
}

/// Lines that start with `mark`. Nothing in the text can end one.
pub fn comment(mark: &str, text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|word| !word.is_empty()) {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("{mark} {word}")),
        }
    }
    lines
}
